# frozen_string_literal: true

require "set"

module Profiler
  module Formats
    module Readers
      class Stackprof
        # Mends rebuilt stacks so that each method is in as many samples as stackprof counted. Under recursion the
        # call graph alone does not settle that. No leaf changes, so self values stay as they are.
        class Totals
          # Samples that have one path, root first.
          class Run
            attr_accessor :path, :count

            def initialize(path, count)
              @path = path
              @count = count
            end
          end

          # The methods in `apart` have stacks of their own, which no other belongs in.
          def initialize(stacks, graph, budget, apart:)
            @graph = graph
            @budget = budget
            @apart = apart.to_set
            @runs = []
            @holding = Hash.new { |runs, node| runs[node] = Set.new.compare_by_identity }
            stacks.each { |path, count| add(path, count) }
          end

          # The largest go first, since one that is put in goes nearer to the leaf than those before it.
          def fit(totals)
            totals.sort_by { |node, total| [-total, node] }.each do |node, total|
              excess = @holding[node].sum(&:count) - total
              remove(node, excess) if excess.positive?
              insert(node, -excess) if excess.negative?
            end
            @runs.map { |run| [run.path, run.count] }
          end

          private

          def add(path, count)
            @budget.spend(path.size * Budget::VALUE)
            run = Run.new(path, count)
            path.each { |node| @holding[node] << run }
            @runs << run
          end

          # Yields runs from `runs`, splitting the last, until they hold `wanted` samples. Returns how many are lacking.
          def take(runs, wanted)
            runs.each do |run|
              break if wanted.zero?

              add(run.path, run.count - wanted) if run.count > wanted
              wanted -= (run.count = [run.count, wanted].min)
              @budget.spend(run.path.size)
              yield run
            end
            wanted
          end

          def remove(node, excess)
            take(@holding[node].reject { |run| run.path.last == node }, excess) do |run|
              run.path -= [node]
              @holding[node].delete(run)
            end
          end

          # Above one of its callees if it can be, else under one of its callers, else anywhere.
          def insert(node, lacking)
            @graph.callees(node).each do |callee|
              lacking = put(node, @holding[callee], lacking) { |path| path.index(callee) }
            end
            @graph.callers(node).each do |from|
              lacking = put(node, @holding[from], lacking) { |path| path.index(from)&.succ }
            end
            [true, false].each do |alike|
              next if lacking.zero?

              runs = @runs.select { |run| (@apart.include?(run.path.last) == @apart.include?(node)) == alike }
              lacking = put(node, runs, lacking) { |path| path.size - 1 }
            end
          end

          # The block says where in a path the node goes.
          def put(node, runs, lacking)
            return 0 if lacking.zero?

            @budget.spend(runs.size * Budget::VALUE)
            holding = @holding[node]
            take(runs.reject { |run| holding.include?(run) }, lacking) do |run|
              run.path = run.path.dup.insert([yield(run.path).to_i, run.path.size - 1].min, node)
              holding << run
            end
          end
        end
      end
    end
  end
end
