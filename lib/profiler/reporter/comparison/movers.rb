# frozen_string_literal: true

module Profiler
  module Reporter
    class Comparison
      # The methods, or other rows, whose change is more than their noise. The risk is shared among all that are
      # tested (Bonferroni), so it is the chance that even one is listed wrongly.
      class Movers
        # Of both sides together, which says nothing of the change. Smaller rows would only widen every interval.
        LEAST_SHARE = 0.005r
        DESCRIPTION = %i[name title by place file line kind owner].freeze
        COLUMNS = { change: :change, percent: :percent, interval: :name, before: :amount, after: :amount }.freeze

        # One row's values under :self or :total, in each run of each side.
        Candidate = Struct.new(:key, :order, :befores, :afters)

        # `runs` has the Selections of each side of the Pair.
        def initialize(pair, runs, risk)
          @pair = pair
          @risk = risk
          by = pair.query.by.empty? ? ["method"] : pair.query.by
          @whole = Breakdown.new(pair.after, by).tap(&:check_labels)
          @runs = runs.zip(pair.counterparts).map do |selections, counterparts|
            selections.map { |selection| Breakdown.new(selection, by, counterparts).keyed_rows }
          end
        end

        def table
          columns = COLUMNS.merge(orders.one? ? {} : { in: :name }, @whole.columns)
          title = "What moved, by #{@whole.title}#{" (#{orders.first})" if orders.one? && @whole.frames?}"
          Table.new(@whole.key, title, columns, rows, unit: @pair.unit, whole: 0, limit: @pair.query.limit,
                                                      empty: "nothing by more than its noise, of #{tested} tested")
        end

        def tested = candidates.uniq(&:key).size

        private

        def orders = @whole.frames? ? [*@pair.query[:sort] || %i[self total]] : [:total]
        def described = @described ||= @runs.flatten.then { |first, *rest| first.merge(*rest) }

        # After the rows whose own work moved come their callers, the nearest to the change first.
        def rows
          own, callers = moved.uniq { |row| row[:key] }.partition { |row| row[:in] == orders.first }
          ranked = Table.rank(own) { _1[:change].abs } + Table.rank(callers) { (_1[:percent] || Float::INFINITY).abs }
          ranked.map { |row| row.except(:key) }
        end

        def moved
          critical = StudentT.critical(@runs.fetch(0).size - 1, @risk / [candidates.size, 1].max)
          candidates.filter_map do |each|
            estimate = Estimate.new(each.befores, each.afters, critical)
            next unless estimate.moved?

            described.fetch(each.key).slice(*DESCRIPTION)
                     .merge(estimate.to_h, key: each.key, in: each.order, interval: estimate.interval)
          end
        end

        def candidates
          @candidates ||= orders.flat_map do |order|
            keys = described.keys.select { |key| order == orders.first || caller?(described.fetch(key)) }
            keys.map { |key| candidate(key, order) }.select { |each| large?(each) || exact_change?(each) }
          end
        end

        def candidate(key, order)
          befores, afters = @runs.map { |side| side.map { |rows| rows.dig(key, order) || 0 } }
          Candidate.new(key, order, befores, afters)
        end

        # Every frame of a framework, and the main script, would only repeat the change of the whole.
        def caller?(row) = row[:kind] == :app && !row[:name].match?(/(?:\A| )</)

        def large?(row) = row.befores.sum + row.afters.sum >= LEAST_SHARE * (@pair.before.total + @pair.after.total)
        def exact_change?(row) = row.befores.uniq.one? && row.afters.uniq.one? && row.befores != row.afters
      end
    end
  end
end
