# frozen_string_literal: true

module Profiler
  module Reporter
    # What changed between two profiles.
    class Diff
      COLUMNS = { change: :change, percent: :percent, before: :amount, after: :amount }.freeze

      # The options are those of `profiler diff`, as Symbols.
      def self.of(before, after, **options) = new(Pair.new(before, after, Query.new([before, after], **options)))

      attr_reader :pair

      def initialize(pair, default = "method")
        @pair = pair
        @query = pair.query
        by = @query.by.empty? ? [default] : @query.by
        @was = Breakdown.new(pair.before, by, pair.counterparts.first)
        @now = Breakdown.new(pair.after, by, pair.counterparts.last)
      end

      def document
        @now.check_labels
        heap = heap_diff
        periods = sides.filter_map { |name, side| Period.new(side).text&.then { |text| "#{name}: #{text}" } }
        idle = "Idle threads are set aside (--idle counts them)" if sides.values.any? { |side| side.idle_rows.any? }
        Document.new([headline, heap&.headline, *periods, idle].compact, warnings, facts,
                     [table, heap&.table(:heap)].compact)
      end

      protected

      def headline
        was, now = pair.totals
        share = format(", %+.1f%%", pair.growth) if pair.growth.finite?
        "#{pair.type}: #{Amounts.text(was, pair.unit)} -> #{Amounts.text(now, pair.unit)} " \
          "(#{Amounts.signed(now - was, pair.unit)}#{share})"
      end

      def table(key = @now.key)
        order = (@query[:sort]&.to_sym || :self if @now.frames?) || :total
        columns = COLUMNS.merge(order == :self ? { total_change: :change } : {}, @now.columns)
        Table.new(key, "Changes in #{pair.type} by #{@now.title}#{" (#{order})" if @now.frames?}", columns, rows(order),
                  unit: pair.unit, whole: pair.totals.first, limit: @query.limit, empty: "no change")
      end

      private

      def sides = { "before" => pair.before, "after" => pair.after }

      # Snapshots of the live heap are taken to be compared, so they are, beside the default type.
      def heap_diff
        return if @query.type || pair.type == Pair::HEAP
        return unless sides.values.all? { |side| side.tables.column(Pair::HEAP) }

        Diff.new(Pair.new(pair.before.profile, pair.after.profile, @query, Pair::HEAP), "line")
      end

      def rows(order)
        was = scaled(@was, pair.before)
        now = scaled(@now, pair.after)
        nothing = { self: 0, total: 0 } # : row
        all = (was.keys | now.keys).map { |key| compare(was.fetch(key, nothing), now.fetch(key, nothing), order) }
        Table.rank(all.reject { |row| row[:change].zero? }) { |row| row[:change].abs }
      end

      def scaled(breakdown, side)
        return breakdown.keyed_rows unless pair.counted?

        breakdown.keyed_rows.transform_values do |row|
          row.merge(row.slice(:self, :total).transform_values { |value| pair.scale(value, side) })
        end
      end

      def compare(was, now, order)
        change = now[order] - was[order]
        (now[:name] ? now : was).slice(:name, :title, :by, :place, :file, :line, :kind, :owner).update(
          before: was[order], after: now[order], change:, percent: Amounts.percent(change, was[order].abs),
          total_change: now[:total] - was[:total]
        )
      end

      def warnings
        pair.after.filter.misses +
          sides.flat_map { |name, side| Stats.warnings(side.profile.stats).map { |text| "#{name}: #{text}" } }
      end

      def facts
        was, now = pair.totals
        { type: pair.type, unit: pair.unit, before: was, after: now, change: now - was,
          percent: Amounts.percent(now - was, was.abs), periods: sides.transform_values { Period.new(_1).facts } }
      end
    end
  end
end
