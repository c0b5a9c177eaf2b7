# frozen_string_literal: true

module Profiler
  module Reporter
    # When a profile was recorded and for how long by the clock, which the sum of its threads' time does not tell.
    class Period
      # Nanoseconds, or nil when the file does not say.
      attr_reader :elapsed

      def initialize(selection)
        @tables = selection.tables
        @processes = selection.labels.filter_map { |set| set["pid"] }.uniq.size
        summed = @processes > 1 && selection.profile.stats[:duration_ns] == @tables.duration_nanos
        @elapsed = [summed ? timeline_length : @tables.duration_nanos, 0].max.nonzero?
        start = @tables.time_nanos
        @times = start.positive? ? [start, elapsed&.+(start)].compact.map { |nanos| Time.at(0, nanos, :nsec) } : []
      end

      def facts
        started_at, ended_at = @times.map { |time| time.getutc.strftime("%FT%T.%LZ") }
        { started_at:, ended_at:, elapsed: }
      end

      # "1020 ms elapsed in 4 processes, 2025-03-01 14:03:20 to 14:03:21 UTC", or nil when the file does not say.
      def text
        length = elapsed&.then do |nanos|
          "#{Amounts.text(nanos, "nanoseconds")} elapsed#{" in #{@processes} processes" if @processes > 1}"
        end
        [length, dates].compact.join(", ") if length || @times.any?
      end

      private

      # pprof adds up the durations of what it merges, as earlier releases of this gem did. Only a timeline tells then.
      def timeline_length
        _rows, starts, lengths = @tables.events
        starts.each_index.map { |event| starts[event] + lengths[event] }.max.to_i * 1000
      end

      def dates
        first, last = @times.map { |time| time.strftime("%F %T") }.uniq
        return unless first

        "#{first}#{" to #{last.delete_prefix(first[0, 11].to_s)}" if last} #{@times.fetch(-1).strftime("%Z")}"
      end
    end
  end
end
