# frozen_string_literal: true

module Profiler
  module Reporter
    # Compares two profiles in one sample type. The options are those of `profiler diff`, as Symbols.
    class Diff
      HEAP = "inuse_space"
      COLUMNS = { change: :change, percent: :percent, before: :amount, after: :amount }.freeze

      attr_reader :before, :after

      def initialize(before, after, **options)
        @options = options
        @profiles = [before, after]
        @before, @after = selections
        @breakdowns = [@before, @after].map { |it| Breakdown.new(it, options.fetch(:by, "method"), by_name: true) }
      end

      # By how many percent the total grew. Infinite when there was nothing before.
      def growth
        was, now = totals
        now == was ? 0.0 : 100.0 * (now - was) / was.abs
      end

      # Both sides, filtered, with the compared type as their default.
      def profiles = [before.to_profile, after.to_profile]

      def document
        heap = heap_diff
        idle = "Idle threads are set aside (--idle counts them)" if [before, after].any? { _1.idle_rows.any? }
        Document.new([headline, heap&.headline, idle].compact, warnings, facts, [table, heap&.table(:heap)].compact)
      end

      protected

      def headline
        was, now = totals
        share = format(", %+.1f%%", growth) if growth.finite?
        "#{title}: #{Amounts.text(was, unit)} -> #{Amounts.text(now, unit)} " \
          "(#{Amounts.signed(now - was, unit)}#{share})"
      end

      def table(key = breakdown.key)
        check_label
        order = breakdown.frames? ? @options.fetch(:sort, :self) : :total
        extra = order == :self ? { total_change: :change } : {} #: Hash[Symbol, Symbol]
        Table.new(key, "Changes in #{"#{order} " if breakdown.frames?}#{title} by #{breakdown.label}",
                  { **COLUMNS, **extra, name: :name, place: :detail }, rows(order),
                  unit:, whole: totals.first, limit: @options.fetch(:limit, Views::LIMIT), empty: "no change")
      end

      private

      def breakdown = @breakdowns.fetch(1)
      def title = counted? ? "samples" : after.type
      def unit = counted? ? "count" : after.unit

      # A profile of bare counts, such as folded stacks, compares with the other's time counted in intervals.
      def counted? = before.unit != after.unit
      def scale(value, selection) = counted? ? value.fdiv(interval(selection)).round : value
      def interval(selection) = Intervals.length(selection.tables, selection.tables.column(selection.type).to_i)
      def totals = [scale(before.total, before), scale(after.total, after)]

      def selections
        types = @options[:type] ? [@options[:type]] * 2 : choose_types
        pair = @profiles.zip(types).map { |profile, type| Selection.new(profile, **@options, type:) }
        return pair if pair.uniq(&:unit).one? || pair.uniq(&:type).size == 2

        raise Error, "cannot compare #{pair.map { |it| "#{it.type} in #{it.unit}" }.join(" with ")}"
      end

      def choose_types
        tables = @profiles.map { |profile| Tables.of(profile) }
        defaults = tables.map { |it| it.columns[it.default_column] || [] }
        shared = shared_type(tables, defaults.map(&:first))
        return [shared, shared] if shared
        return defaults.map(&:first) if defaults.include?(%w[samples count]) && defaults.rassoc("nanoseconds")

        raise Error, "the profiles measure different things: #{defaults.map { _1.first || "nothing" }.join(" and ")}"
      end

      # `samples` is no measure of time, so it is used only when neither profile has anything better.
      def shared_type(tables, defaults)
        wanted = [*([HEAP, "alloc_space"] if @options[:by] == "class"), *defaults.reverse, "cpu"]
        wanted.delete("samples") unless defaults.all?("samples")
        wanted.find { |type| type && tables.all? { |it| it.column(type) } }
      end

      def check_label
        return if breakdown.frames? || breakdown.by == "thread" || before.labels.any? { _1.key?(breakdown.label) }

        after.check_label(breakdown.label)
      end

      def heap_diff
        return if @options[:type] || after.type == HEAP || !@profiles.all? { |it| Tables.of(it).column(HEAP) }

        Diff.new(@profiles.fetch(0), @profiles.fetch(1), by: "line", **@options, type: HEAP)
      end

      def rows(order)
        was, now = @breakdowns.map { |it| index(it) }
        all = was.merge(now).map { |key, row| compare(row, was[key], now[key], order) }
        all.reject! { |row| row[:change].zero? }
        all.sort_by { |row| [-row[:change].abs, row[:name]] }
      end

      def index(breakdown)
        breakdown.rows.each_with_object({}) do |row, found|
          known = found[[row[:name], (row[:line] if breakdown.by == "line")]] ||= row.merge(self: 0, total: 0)
          %i[self total].each { |key| known[key] += row.fetch(key, 0) }
        end
      end

      def compare(row, was, now, order)
        old, old_total = [order, :total].map { |key| was ? scale(was[key], before) : 0 }
        new, new_total = [order, :total].map { |key| now ? scale(now[key], after) : 0 }
        row.slice(:name, :file, :line, :kind, :owner)
           .update(before: old, after: new, change: new - old, percent: Amounts.percent(new - old, old.abs),
                   total_change: new_total - old_total)
      end

      def warnings
        %w[before after].zip(@profiles).flat_map { |side, it| Stats.warnings(it.stats).map { "#{side}: #{_1}" } }
      end

      def facts
        was, now = totals
        { type: title, unit:, before: was, after: now, change: now - was, percent: (growth.round(2) if growth.finite?) }
      end
    end
  end
end
