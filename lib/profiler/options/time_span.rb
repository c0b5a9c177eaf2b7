# frozen_string_literal: true

module Profiler
  # The time from `from` up to but not including `to`, in nanoseconds since 1970.
  class TimeSpan
    SECOND = 1_000_000_000
    MINUTE = 60 * SECOND
    # The ends of a span that is open on that side. A pprof file can hold no time outside them.
    FIRST = 0
    LAST = (1 << 63) - 1

    class << self
      def nanos(time) = (time.to_i * SECOND) + time.nsec
      def time(nanos) = Time.at(0, nanos, :nsec)

      # The shortest that holds them all.
      def around(spans) = (new(spans.map(&:from).min.to_i, spans.map(&:to).max.to_i) if spans.any?)

      # The time that they hold, with what several hold counted once.
      def joint_length(spans)
        reached = FIRST
        spans.sort_by(&:from).sum do |span|
          fresh = span.to - [span.from, reached].max
          reached = [reached, span.to].max
          [fresh, 0].max
        end
      end
    end

    attr_reader :from, :to

    def initialize(from, to)
      @from = from.clamp(FIRST, LAST)
      @to = to.clamp(@from, LAST)
      freeze
    end

    def length = to - from
    def cover?(other) = from <= other.from && other.to <= to
    def overlap?(other) = other.from < to && (from < other.to || from == other.from)
    def &(other) = TimeSpan.new([from, other.from].max, [to, other.to].min)

    # The span of that length which ends where this one begins.
    def before(nanos = length) = TimeSpan.new(from - nanos, from)

    # In the local zone: "2026-03-01 14:03:00 to 14:04:00 CET". With `exact`, to the millisecond where that matters.
    def text(exact: true)
      first = words(from, exact)
      last = words(to, exact)
      return "until #{last.join(" ")}" if from == FIRST && to.between?(1, LAST - 1)
      return "since #{first.join(" ")}" if to == LAST
      return first.join(" ") if first == last

      [*first.first(first[2] == last[2] ? 2 : 3), "to", *last.drop(first[0] == last[0] ? 1 : 0)].join(" ")
    end

    private

    # The date, the time and the zone.
    def words(nanos, exact)
      time = TimeSpan.time(nanos)
      [time.strftime("%F"), time.strftime(exact && time.usec >= 1000 ? "%T.%L" : "%T"), time.strftime("%Z")]
    end
  end
  private_constant :TimeSpan
end
