# frozen_string_literal: true

module Profiler
  module Formats
    # Turns counts of who called whom back into stacks. With no cycle in the graph, the stacks give every method
    # the total that it had.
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
          edges = path.each_cons(2).to_a
          share = [count, *edges.map { |callee, from| @callers[callee][from] }].min
          edges.each { |callee, from| @callers[callee].delete(from) if (@callers[callee][from] -= share).zero? }
          yield path.reverse, share
          count -= share
        end
      end

      private

      # Follows the heaviest edge that is left, and visits no method twice.
      def climb(node)
        path = { node => true }
        while (edges = @callers[node])
          raise FormatError, "its call graph is too large to rebuild" if (@steps += edges.size + 1) > MAX_STEPS

          node, = edges.reject { |from, _count| path.key?(from) }.max_by { |_from, count| count }
          node ? path[node] = true : break
        end
        path.keys
      end
    end
  end
end
