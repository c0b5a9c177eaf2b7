# frozen_string_literal: true

module Profiler
  module Reporter
    module Findings
      # A query or a call that one line makes over and over within one request, job or test.
      class Repeats
        LEAST = 10
        # In one unit of work. A cache in the process's memory costs less, and there is nothing to gain.
        LEAST_CALL_TIME = 1_000_000

        # A verb alone, or `(other)`, stands for statements that may all differ.
        STATEMENT = /\A[(\s]*(?:(?<read>SELECT|WITH)|INSERT|UPDATE|DELETE)\s+\S/i
        READS = "Load them at once, with includes, preload or one grouped query."
        WRITES = "Write them at once, with insert_all, update_all or delete_all."
        CALLS = {
          "http" => "Ask for them in one call, make the calls at the same time, or cache the answers.",
          "redis" => "Send them in one pipeline, or as one command with many keys.",
          "cache" => "Use read_multi, fetch_multi or write_multi, or render the collection with cached: true.",
          "enqueue" => "Enqueue them at once, with ActiveJob.perform_all_later."
        }.freeze

        def initialize(selection)
          @selection = selection
        end

        def findings
          @selection.events.groups.filter_map do |group|
            first = group.fetch(0)
            advice = advice(first)
            finding(first, advice, repeated(group)) if advice && first.site && group.sum(&:count) >= LEAST
          end
        end

        private

        def units = @units ||= Units.new(@selection)
        def batches = @batches ||= Batches.new(@selection)

        def advice(entry)
          return (CALLS[entry.kind] unless entry.name == "(other)") unless entry.kind == "sql"

          STATEMENT.match(entry.name)&.then { |match| match[:read] ? READS : WRITES }
        end

        # Unit => its entries. If the mean is LEAST, then at least one unit had that many.
        def repeated(group)
          by_unit = group.reject { |entry| entry.labels.key?("factory") }.group_by { |entry| units.key(entry) }
          by_unit.except(nil).select { |key, entries| many?(key, entries) }
                 .transform_values { |entries| entries.reject { |entry| batches.include?(entry.row) } }
                 .select { |key, entries| many?(key, entries) }
        end

        def many?(key, entries)
          count = units.count(key)
          entries.sum(&:count) >= LEAST * count &&
            (entries.fetch(0).kind == "sql" || entries.sum(&:time) >= LEAST_CALL_TIME * count)
        end

        def finding(first, advice, by_unit)
          return if by_unit.empty?

          entries = by_unit.values.flatten
          count = entries.sum(&:count)
          kind, what = if first.kind == "sql"
                         ["repeated_query",
                          first.name]
                       else
                         ["repeated_call", "#{first.kind} #{first.name}"]
                       end
          Findings.row(kind, "#{count}x #{what}", "#{spread(count, by_unit.keys)}#{cached(entries)}. #{advice}",
                       count:, total: entries.sum(&:total), site: first.site, event: first.kind, name: first.name)
        end

        def spread(count, keys)
          times = keys.sum { |key| units.count(key) }
          noun = keys.map { |key| units.noun(key) }.uniq.sort
          return "In one #{noun.first}" if times == 1

          "About #{count.fdiv(times).round} in each of #{times} #{noun.map { |word| "#{word}s" }.join(" and ")}"
        end

        def cached(entries)
          hits = entries.select { |entry| entry.labels["sql_cache"] == "hit" }.sum(&:count)
          ", #{hits} of them from the query cache" if hits.positive?
        end
      end
    end
  end
end
