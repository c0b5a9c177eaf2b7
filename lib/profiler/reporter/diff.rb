# frozen_string_literal: true

module Profiler
  module Reporter
    # What changed between two profiles. The options are those of `profiler diff`, as Symbols.
    class Diff
      COLUMNS = { change: :change, percent: :percent, before: :amount, after: :amount }.freeze

      attr_reader :pair

      def initialize(before, after, **options)
        @options = options
        @pair = Pair.new(before, after, options)
        @was = Breakdown.new(pair.before, options.fetch(:by, "method"), by_name: true)
        @now = Breakdown.new(pair.after, @was.by, by_name: true)
      end

      def document
        check_label
        heap = heap_diff
        idle = "Idle threads are set aside (--idle counts them)" if sides.values.any? { |side| side.idle_rows.any? }
        Document.new([headline, heap&.headline, idle].compact, warnings, facts, [table, heap&.table(:heap)].compact)
      end

      protected

      def headline
        was, now = pair.totals
        share = format(", %+.1f%%", pair.growth) if pair.growth.finite?
        "#{pair.type}: #{Amounts.text(was, pair.unit)} -> #{Amounts.text(now, pair.unit)} " \
          "(#{Amounts.signed(now - was, pair.unit)}#{share})"
      end

      def table(key = @now.key)
        order = @now.frames? ? @options.fetch(:sort, :self) : :total
        columns = COLUMNS.merge(order == :self ? { total_change: :change } : {}, { name: :name, place: :detail })
        Table.new(key, "Changes in #{pair.type} by #{@now.label}#{" (#{order})" if @now.frames?}", columns, rows(order),
                  unit: pair.unit, whole: pair.totals.first, limit: @options.fetch(:limit, Views::LIMIT),
                  empty: "no change")
      end

      private

      def sides = { "before" => pair.before, "after" => pair.after }

      def check_label
        return if @now.key != :labels || pair.before.labels.any? { |set| set.key?(@now.label) }

        pair.after.check_label(@now.label)
      end

      # Snapshots of the live heap are taken to be compared, so they are, beside the default type.
      def heap_diff
        return if @options[:type] || pair.type == Pair::HEAP
        return unless sides.values.all? { |side| side.tables.column(Pair::HEAP) }

        Diff.new(pair.before.profile, pair.after.profile, by: "line", **@options, type: Pair::HEAP)
      end

      def rows(order)
        was = index(@was, pair.before)
        now = index(@now, pair.after)
        nothing = { self: 0, total: 0 } # : row
        all = (was.keys | now.keys).map { |key| compare(was.fetch(key, nothing), now.fetch(key, nothing), order) }
        all.reject { |row| row[:change].zero? }.sort_by { |row| [-row[:change].abs, row[:name]] }
      end

      def index(breakdown, side)
        breakdown.rows.to_h do |row|
          sums = row.slice(:self, :total).transform_values { |value| pair.scale(value, side) }
          [[row[:name], (row[:line] if breakdown.by == "line")], row.merge(sums)]
        end
      end

      def compare(was, now, order)
        change = now[order] - was[order]
        was.merge(now).slice(:name, :file, :line, :kind, :owner)
           .update(before: was[order], after: now[order], change:, percent: Amounts.percent(change, was[order].abs),
                   total_change: now[:total] - was[:total])
      end

      def warnings = sides.flat_map { |name, side| Stats.warnings(side.profile.stats).map { "#{name}: #{_1}" } }

      def facts
        was, now = pair.totals
        { type: pair.type, unit: pair.unit, before: was, after: now, change: now - was,
          percent: Amounts.percent(now - was, was.abs) }
      end
    end
  end
end
