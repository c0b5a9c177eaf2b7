# frozen_string_literal: true

module Profiler
  module Reporter
    # When a profile was recorded and for how long by the clock, which the sum of its threads' time does not tell.
    class Period
      # Nanoseconds, or nil when the file does not say.
      attr_reader :elapsed

      def initialize(selection)
        @processes = Elapsed.processes(selection.labels)
        @elapsed = [Elapsed.of(selection.profile).to_i, 0].max.nonzero?
        start = selection.tables.time_nanos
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

      def dates
        first, last = @times.map { |time| time.strftime("%F %T") }.uniq
        return unless first

        "#{first}#{" to #{last.delete_prefix(first[0, 11].to_s)}" if last} #{@times.fetch(-1).strftime("%Z")}"
      end
    end
  end
end
