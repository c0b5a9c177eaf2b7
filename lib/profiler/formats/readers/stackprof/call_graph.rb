# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      class Stackprof
        # Turns counts of who called whom back into stacks. What flows into a method flows out of it, so a climb along
        # edges that still have some count always reaches a root. A method that is in no cycle gets its true total.
        class CallGraph
          # `room` is how many more samples it should be in. `edges` lead to its callers, the heaviest first, and are
          # those with some count left. `visited` is for the climb that is under way.
          class Node
            attr_reader :id, :edges, :callers, :callees
            attr_accessor :room, :visited

            def initialize(id, room)
              @id = id
              @room = room
              @edges = []
              @callers = []
              @callees = []
              @visited = false
            end

            # Ends a climb, by which so many samples went.
            def take(samples)
              @room -= samples
              @visited = false
            end
          end

          # `uses` is by the climb that is under way.
          class Edge
            attr_reader :from, :to, :left
            attr_accessor :uses

            def initialize(from, to, left)
              @from = from
              @to = to
              @left = left
              @uses = 0
            end

            # The lower the better: one that this climb has used least, so it leaves a cycle after one turn, and then
            # one to a method that is still short of its total.
            def rank = (uses * 2) + (from.visited || from.room.positive? ? 0 : 1)

            # Ends a climb, by which so many samples went.
            def take(samples)
              @left -= samples * uses
              @uses = 0
              edges = to.edges
              edges.delete_at(edges.index(self).to_i)
              edges.insert(edges.bsearch_index { |other| other.left <= left } || edges.size, self) if left.positive?
            end
          end

          # `calls` has a caller, a callee and a count in each entry. `totals` is how many samples each method is in.
          def initialize(calls, totals, budget)
            @budget = budget
            @nodes = Hash.new { |nodes, id| nodes[id] = Node.new(id, totals.fetch(id, 0)) }
            calls.sort_by { |_from, _to, count| -count }.each do |from, to, count|
              next unless count.positive?

              @nodes[to].edges << Edge.new(@nodes[from], @nodes[to], count)
              callers(to) << from
              callees(from) << to
            end
          end

          def callers(id) = @nodes[id].callers
          def callees(id) = @nodes[id].callees

          # Paths, root first, that end in `leaf`, with counts that add up to `count`. Each uses up its edges.
          def stacks(leaf, count)
            found = [] # : Array[[Array[String], Integer]]
            while count.positive?
              edges = climb(@nodes[leaf])
              nodes = edges.reverse.map(&:from) << @nodes[leaf]
              found << [nodes.map(&:id), share = use(edges.uniq, nodes.uniq, count)]
              count -= share
            end
            found
          end

          private

          def climb(node)
            path = [] # : Array[Edge]
            node.visited = true
            while (edge = best(node.edges))
              edge.uses += 1
              (node = edge.from).visited = true
              Importer.check_depth(path.push(edge).size)
            end
            path
          end

          def best(edges)
            first = edges.index { |edge| edge.rank.zero? }
            @budget.spend(Budget::VALUE + (first || edges.size))
            first ? edges[first] : edges.select { |edge| edge.left > edge.uses }.min_by(&:rank)
          end

          # Returns how many samples can take this path.
          def use(edges, nodes, count)
            limits = edges.map { |edge| edge.left / edge.uses } + nodes.map(&:room).select(&:positive?)
            share = limits.push(count).min || count
            edges.each { |edge| edge.take(share) }
            nodes.each { |node| node.take(share) }
            share
          end
        end
      end
    end
  end
end
