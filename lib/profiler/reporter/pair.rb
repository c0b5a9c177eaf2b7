# frozen_string_literal: true

module Profiler
  module Reporter
    # Two profiles, with the same filters, in a sample type by which they can be compared.
    class Pair
      HEAP = "inuse_space"

      attr_reader :before, :after

      def initialize(before, after, options)
        @options = options
        first, second = options[:type] ? [options[:type]] * 2 : choose_types([Tables.of(before), Tables.of(after)])
        @before = Selection.new(before, **options, type: first)
        @after = Selection.new(after, **options, type: second)
        return unless first == second && counted?

        raise Error, "cannot compare #{first} in #{@before.unit} with #{second} in #{@after.unit}"
      end

      def type = counted? ? "samples" : after.type
      def unit = counted? ? "count" : after.unit
      def totals = [scale(before.total, before), scale(after.total, after)]

      # A value of one side, in the pair's unit.
      def scale(value, side)
        counted? ? value.fdiv(Intervals.length(side.tables, side.tables.column(side.type).to_i)).round : value
      end

      # By how many percent the total grew. Infinite when there was nothing before.
      def growth
        was, now = totals
        now == was ? 0.0 : 100.0 * (now - was) / was.abs
      end

      private

      # A profile of bare counts, such as folded stacks, compares with the other's time counted in intervals.
      def counted? = before.unit != after.unit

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
        wanted.unshift(HEAP, "alloc_space") if @options[:by] == "class"
        wanted.delete("samples") unless defaults.all?("samples")
        wanted.find { |type| type && tables.all? { |side| side.column(type) } }
      end
    end
  end
end
