# frozen_string_literal: true

require_relative "../options/time_span"

module Profiler
  class Browser
    # A span of time in equal columns, which begin at round times on the local clock.
    class TimeAxis
      DAY = 86_400
      STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].freeze
      COLUMNS = (30..300)
      MOST_TICKS = 10

      # `step` is a column's length.
      attr_reader :span, :step

      # A column is no shorter than `finest` nanoseconds, unless that would leave few.
      def initialize(span, finest)
        @step = round_up(finest.clamp(span.length / COLUMNS.end, span.length / COLUMNS.begin))
        from = span.from - past(span.from, step)
        @span = TimeSpan.new(from, from + ([(span.to - from + step - 1) / step, 1].max * step))
      end

      def size = span.length / step
      def edge(index) = span.from + (index * step)
      def column(index) = TimeSpan.new(edge(index), edge(index + 1))

      # Those of the columns that hold some of `other`.
      def indexes(other) = [(other.from - span.from) / step, 0].max..[(other.to - 1 - span.from) / step, size - 1].min

      def percent(nanos) = (100.0 * (nanos - span.from) / span.length).clamp(0.0, 100.0).round(3).to_f

      # The text of each mark, by its time.
      def ticks
        every = round_up([span.length / MOST_TICKS, step].max)
        last = span.to - (span.length / 25) # A later one has no room for its text.
        times = (span.from - past(span.from, every)).step(last, every).select { |nanos| nanos >= span.from }
        times.to_h { |nanos| [nanos, TimeSpan.time(nanos).strftime(form(nanos, every))] }
      end

      private

      def round_up(nanos)
        seconds = nanos.fdiv(TimeSpan::SECOND)
        (STEPS.find { |length| length >= seconds } || ((seconds / DAY).ceil * DAY)) * TimeSpan::SECOND
      end

      def past(nanos, length) = (nanos + (TimeSpan.time(nanos).utc_offset * TimeSpan::SECOND)) % length

      def form(nanos, every)
        return "%b %-d" if past(nanos, DAY * TimeSpan::SECOND).zero?

        every < TimeSpan::MINUTE ? "%T" : "%R"
      end
    end
    private_constant :TimeAxis
  end
end
