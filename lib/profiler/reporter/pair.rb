# frozen_string_literal: true

module Profiler
  module Reporter
    # Two profiles, with the same filters, in a sample type by which they can be compared.
    class Pair
      HEAP = "inuse_space"

      attr_reader :query, :before, :after

      def initialize(before, after, query, type = query.type)
        @query = query
        first, second = type ? [type, type] : choose_types([Tables.of(before), Tables.of(after)])
        @before = Selection.new(before, query, first)
        @after = Selection.new(after, query, second)
        return unless first == second && counted?

        raise Error, "cannot compare #{first} in #{@before.unit} with #{second} in #{@after.unit}"
      end

      def type = counted? ? "samples" : after.type
      def unit = counted? ? "count" : after.unit
      def totals = [scale(before.total, before), scale(after.total, after)]

      # Every type that they can be compared by, with its unit.
      def types = counted? ? [[type, unit]] : (after.tables.columns & before.tables.columns).uniq(&:first)

      # Before, and after.
      def counterparts = @counterparts ||= Counterparts.of(before, after)

      def scaling = @scaling ||= Scale.of(before, after)

      # How much of one side's values makes one of the pair's unit.
      def divisor(side, endpoint = nil)
        interval = counted? ? Intervals.length(side.tables, side.tables.column(side.type).to_i) : 1
        interval * scaling.divisor(side.equal?(before) ? 0 : 1, endpoint)
      end

      # Whole, but for a scaled count: a request can make 2.5 queries.
      def scale(value, side, endpoint = nil) = round(value.quo(divisor(side, endpoint)))

      def round(value)
        rounded = value.round(scaling.any? && unit == "count" ? 2 : 0)
        rounded == rounded.to_i ? rounded.to_i : rounded.to_f
      end

      # By how many percent the total grew. Infinite when there was nothing before.
      def growth
        was, now = [before, after].map { |side| side.total.quo(divisor(side)) } # : [number, number]
        now == was ? 0.0 : ((now - was) * 100).fdiv(was.abs)
      end

      # A profile of bare counts, such as folded stacks, compares with the other's time counted in intervals.
      def counted? = before.unit != after.unit

      private

      def choose_types(tables)
        defaults = tables.map { |side| side.columns.at(side.default_column).to_a }
        names = defaults.map { |column| column.at(0) }
        shared = shared_type(tables, names)
        return [shared, shared] if shared
        return names if defaults.include?(%w[samples count]) && defaults.rassoc("nanoseconds")

        raise Error, "the profiles measure different things: #{names.map { |name| name || "nothing" }.join(" and ")}"
      end

      # `samples` is no measure of time, so it is used only when neither profile has anything better.
      def shared_type(tables, defaults)
        wanted = [*defaults.reverse, "cpu"]
        wanted.unshift(HEAP, "alloc_space") if query.by.include?("label:class")
        wanted.delete("samples") unless defaults.all?("samples")
        wanted.find { |type| type && tables.all? { |side| side.column(type) } }
      end
    end
  end
end
