# frozen_string_literal: true

module Profiler
  module Reporter
    module Findings
      # A query that is slow each time, on the mean of its runs from one stack.
      module SlowQueries
        LEAST = 100_000_000
        ADVICE = "Read its plan with EXPLAIN: it may lack an index, or return more rows than are needed."

        class << self
          def of(selection)
            selection.events.groups.filter_map do |group|
              slow = group.select { |entry| entry.kind == "sql" && entry.time >= LEAST * entry.count }
              finding(slow) if slow.any?
            end
          end

          private

          def finding(entries)
            first = entries.fetch(0)
            count = entries.sum(&:count)
            total = entries.sum(&:time)
            each = "#{count} times, #{Findings.time(total / count)} each. " if count > 1
            Findings.row("slow_query", "Slow query: #{first.name}", "#{each}#{ADVICE}",
                         count:, total:, site: first.site, event: first.kind, name: first.name)
          end
        end
      end
    end
  end
end
