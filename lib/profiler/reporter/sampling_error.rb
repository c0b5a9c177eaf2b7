# frozen_string_literal: true

module Profiler
  module Reporter
    # How far a sum of samples may be from the truth by chance alone. The number of samples in a row is taken to be a
    # Poisson count. This says nothing of how much the program itself varies from run to run.
    class SamplingError
      # Standard deviations, for about 95%.
      WIDTH = 2
      OBJECTS = { "alloc_objects" => "alloc_objects", "alloc_space" => "alloc_objects",
                  "inuse_objects" => "inuse_objects", "inuse_space" => "inuse_objects" }.freeze

      # The block makes the Breakdown whose rows are asked about, for a Selection of another type.
      def initialize(selection, &breakdown)
        @selection = selection
        @stats = selection.profile.stats
        @breakdown = breakdown
      end

      # Of the row that has `key` and that `value` under `order`. Zero for what is counted exactly.
      def variance(value, key, order) = spread(value) { object_rows.dig(key, order) }

      # Time is read from clocks, so its total is exact until a filter chooses among stacks.
      def total_variance
        return 0 unless objects || @selection.query[:focus] || @selection.query[:ignore]

        spread(@selection.total) { objects&.total }
      end

      private

      # The block gives the number of objects that `value` is of.
      def spread(value)
        return value.abs * tick unless objects

        count = yield.to_i
        count.positive? ? value * value * (gap - 1) / count : 0
      end

      def objects = @objects ||= OBJECTS[@selection.type]&.then { @selection.of(_1) if @selection.tables.column(_1) }
      def object_rows = @object_rows ||= @breakdown.call(objects).keyed_rows

      # How many objects a sampled one stands for.
      def gap
        @gap ||= @stats[:allocation_samples].then do |samples|
          next 1 unless samples.is_a?(Integer) && samples.positive?

          [@selection.recorded_values("alloc_objects").sum.fdiv(samples), 1].max
        end
      end

      # How much one sample stands for.
      def tick
        @tick ||= case @selection.type
                  when "samples" then 1
                  when "cpu", "wall" then [interval, time_per_sample].max
                  else 0
                  end
      end

      def interval = Intervals.length(@selection.tables, @selection.tables.column(@selection.type).to_i)

      # Ticks are often rarer than asked. A long wait is one sample however exact it is, so waits are left out.
      def time_per_sample
        times = @selection.recorded_values("cpu")
        counts = @selection.recorded_values("samples")
        rows = times.each_index.select { |row| Summary.state(@selection.labels_of(row)) == "running" }
        samples = rows.sum { |row| counts[row] }
        samples.positive? ? rows.sum { |row| times[row] }.fdiv(samples) : 0
      end
    end
  end
end
