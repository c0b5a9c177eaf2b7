# frozen_string_literal: true

module Profiler
  module Reporter
    # What changed between two profiles.
    class Diff
      COLUMNS = { change: :change, percent: :percent, before: :amount, after: :amount }.freeze
      NOTHING = { self: 0, total: 0 }.freeze
      NOISE = "too small for its samples to show"

      # The options are those of `profiler diff`, as Symbols, and `scale:`, a Scale.
      def self.of(before, after, **options) = new(Pair.new(before, after, Query.new([before, after], **options)))

      attr_reader :pair

      def initialize(pair, default = "method")
        @pair = pair
        @query = pair.query
        @by = @query.by.empty? ? [default] : @query.by
        @was = Breakdown.new(pair.before, @by, pair.counterparts.first)
        @now = Breakdown.new(pair.after, @by, pair.counterparts.last)
      end

      def document
        @now.check_labels
        heap = heap_diff
        periods = sides.filter_map { |name, side| Period.new(side).text&.then { |text| "#{name}: #{text}" } }
        idle = "Idle threads are set aside (--idle counts them)" if sides.values.any? { |side| side.idle_rows.any? }
        Document.new([headline, heap&.headline, pair.scaling.note, *periods, idle].compact, warnings, facts,
                     [holders, table, heap&.table(:heap)].compact)
      end

      # Whether the change in the total is too small for its samples to show.
      def noise?
        change = pair.totals.reduce(:-).abs
        bound = margin
        change.positive? && (bound ? change < bound : within?(change, errors.map(&:total_variance)))
      end

      protected

      def headline
        was, now = pair.totals
        share = format(", %+.1f%%", pair.growth) if pair.growth.finite?
        "#{measure}: #{Amounts.text(was, pair.unit)} -> #{Amounts.text(now, pair.unit)} " \
          "(#{Amounts.signed(pair.round(now - was), pair.unit)}#{share}#{doubts})"
      end

      def table(key = @now.key)
        order = (@query[:sort]&.to_sym || :self if @now.frames?) || :total
        rows = rows(order)
        marked = (@query.limit.zero? ? rows : rows.first(@query.limit)).any? { |row| row[:noise] }
        title = "Changes in #{measure} by #{@now.title}#{" (#{order})" if @now.frames?}#{"; ~ is #{NOISE}" if marked}"
        Table.new(key, title, columns(order, marked), rows,
                  unit: pair.unit, whole: pair.totals.first, limit: @query.limit, empty: "no change")
      end

      private

      def measure = [pair.type, pair.scaling.per].compact.join(" per ")

      def columns(order, marked)
        { noise: (:mark if marked), **COLUMNS, total_change: (:change if order == :self), **@now.columns }.compact
      end

      def sides = { "before" => pair.before, "after" => pair.after }

      # Snapshots of the live heap are taken to be compared, so they are, beside the default type.
      def heap_diff
        return if @query.type || pair.type == Pair::HEAP
        return unless sides.values.all? { |side| side.tables.column(Pair::HEAP) }

        Diff.new(Pair.new(pair.before.profile, pair.after.profile, @query, Pair::HEAP), "line")
      end

      def holders = (Holders.new(pair.after, pair.before).changes(pair) if Holders.in?(pair.after) && @query.by.empty?)

      def rows(order)
        all = (@was.keyed_rows.keys | @now.keyed_rows.keys).map { |key| compare(key, order) }
        Table.rank(all.reject { |row| row[:change].zero? }) { |row| row[:change].abs }
      end

      def compare(key, order)
        found = [@was, @now].map { |breakdown| breakdown.keyed_rows[key] || NOTHING }
        row = found.reduce(:merge).slice(:name, :title, :by, :place, :file, :line, :kind, :owner)
        endpoint = @by == ["label:endpoint"] ? row[:name] : row.dig(:by, "endpoint")
        before, after, change = scaled(found.map { _1[order] }, endpoint)
        row.update(before:, after:, change:, percent: Amounts.percent(change, before.abs),
                   total_change: scaled(found.map { _1[:total] }, endpoint).last,
                   **doubt(change, found, key, order, endpoint))
      end

      # Sampled memory has margins of its own. For the rest, the error is worked out from counts of samples.
      def doubt(change, found, key, order, endpoint)
        margin = scaled_margin(found.map { |values| values[Margins::KEYS[order]] }, endpoint)
        return { change_margin: margin, noise: change.abs < margin } if margin

        variances = errors.zip(found).map { |error, values| error.variance(values[order], key, order) }
        { noise: within?(change, variances, endpoint) }
      end

      def doubts = [Margins.text(margin, pair.unit), (NOISE if noise?)].compact.map { |doubt| ", #{doubt}" }.join
      def margin = scaled_margin(sides.values.map { |side| side.margins&.total })

      def scaled_margin(margins, endpoint = nil)
        Margins.of_change(*sides.values.zip(margins).map { |side, each| each&.fdiv(pair.divisor(side, endpoint)) })
      end

      # Before, after, and the change.
      def scaled(values, endpoint)
        was, now = sides.values.zip(values).map { |side, value| pair.scale(value, side, endpoint) }
        [was, now, pair.round(now - was)]
      end

      def errors
        @errors ||= sides.values.zip(pair.counterparts).map do |side, counterparts|
          SamplingError.new(side) { |selection| Breakdown.new(selection, @by, counterparts) }
        end
      end

      def within?(change, variances, endpoint = nil)
        sum = sides.values.zip(variances).sum { |side, variance| variance.fdiv(pair.divisor(side, endpoint)**2) }
        change.abs < SamplingError::WIDTH * Math.sqrt(sum)
      end

      def warnings
        pair.after.filter.misses + Likeness.new(pair).warnings +
          sides.flat_map { |name, side| Stats.warnings(side.profile.stats).map { |text| "#{name}: #{text}" } }
      end

      def facts
        was, now = pair.totals
        { type: pair.type, unit: pair.unit, before: was, after: now, change: pair.round(now - was),
          percent: (pair.growth.round(2) unless was.zero?), margin:, noise: noise?, scale: pair.scaling.facts,
          periods: sides.transform_values { Period.new(_1).facts } }
      end
    end
  end
end
