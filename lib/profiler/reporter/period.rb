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
        @asked = Elapsed.asked(selection.profile)
        start = selection.tables.time_nanos
        @times = start.positive? ? [start, elapsed&.+(start)].compact.map { |nanos| Time.at(0, nanos, :nsec) } : []
      end

      def facts
        started_at, ended_at = @times.map { |time| iso8601(time) }
        span = @asked&.then { |asked| { since: bound(asked.from), until: bound(asked.to) } }
        { started_at:, ended_at:, elapsed:, span: }
      end

      # "1020 ms elapsed in 4 processes, 2025-03-01 14:03:20 to 14:03:21 UTC", or nil when the file does not say.
      # A span that was asked for comes first, and then the dates are only given where they differ from it.
      def text
        length = elapsed&.then do |nanos|
          "#{Amounts.text(nanos, "nanoseconds")} elapsed#{" in #{@processes} processes" if @processes > 1}"
        end
        return [length, dates].compact.join(", ").then { _1 unless _1.empty? } unless (asked = @asked)

        same = @times.map { |time| TimeSpan.nanos(time) } == [asked.from, asked.to]
        "Span #{asked.text}: #{[length, (dates unless same)].compact.join(", ")}"
      end

      private

      def iso8601(time) = time.getutc.strftime("%FT%T.%LZ")
      def bound(nanos) = (iso8601(TimeSpan.time(nanos)) unless [TimeSpan::FIRST, TimeSpan::LAST].include?(nanos))

      def dates = TimeSpan.around(@times.map { TimeSpan.nanos(_1) }.map { TimeSpan.new(_1, _1) })&.text(exact: false)
    end
  end
end
