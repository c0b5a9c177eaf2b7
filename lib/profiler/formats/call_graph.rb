# frozen_string_literal: true

module Profiler
  module Formats
    # Turns counts of who called whom back into stacks. What flows into a method flows out of it, so a climb along
    # edges that still have some count always reaches a root. A method that is in no cycle gets its true total.
    class CallGraph
      MAX_STEPS = 20_000_000

      def initialize
        @callers = {}
        @steps = 0
      end

      def connect(from, to, count)
        (@callers[to] ||= {})[from] = count if count.positive?
      end

      # Yields stacks, root first, that end in `leaf` and whose counts add up to `count`. Each uses up its edges.
      def each_stack(leaf, count)
        while count.positive?
          path = climb(leaf)
          uses = path.each_cons(2).tally
          share = [count, *uses.map { |(to, from), times| @callers[to][from] / times }].min
          uses.each { |(to, from), times| @callers[to].delete(from) if (@callers[to][from] -= share * times).zero? }
          yield path.reverse, share
          count -= share
        end
      end

      private

      # Takes the edge that it has used least, and of those the heaviest, so it leaves a cycle after one turn.
      def climb(node)
        path = [node]
        used = {} # : Hash[String, Hash[String, Integer]]
        while (edges = @callers[node])
          raise FormatError, "its call graph is too large to rebuild" if (@steps += edges.size + 1) > MAX_STEPS

          times = used[node] ||= Hash.new(0)
          edge = edges.select { |from, count| count > times[from] }.min_by { |from, count| [times[from], -count] }
          break unless edge

          path << (node = edge.first)
          times[node] += 1
        end
        path
      end
    end
  end
end
