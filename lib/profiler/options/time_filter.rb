# frozen_string_literal: true

require_relative "typed_time"

module Profiler
  # The options `since`, `until` and `at`, which come to one TimeSpan. Raises TypedTime::Refusal for bad ones.
  class TimeFilter
    KEYS = %i[since until at].freeze

    # From one time of day to an earlier one is over midnight. Longer than this, they are more likely swapped.
    LONGEST_NIGHT = 18 * 60 * TimeSpan::MINUTE

    # Nil if the options have none of KEYS. Errors put `prefix` before an option's name.
    def self.of(options, prefix: "")
      since, till, at = options.values_at(*KEYS)
      if at && (since || till)
        raise TypedTime::Refusal, "give #{prefix}at, or #{prefix}since and #{prefix}until, not both"
      end
      return at(at, "#{prefix}at") if at

      new({ "#{prefix}since" => since, "#{prefix}until" => till }.to_a) if since || till
    end

    # One time, or two as a Range or as "A..B".
    def self.at(value, name)
      ends = value.is_a?(Range) ? [value.begin, value.end] : value.to_s.b.split(/\.{2,3}/, 2)
      return new([[name, value]]) unless ends.size == 2 && ends.any? { |time| time.to_s != "" }

      new(ends.map { |time| [name, (time unless time == "")] })
    end

    # What the reader should know about how the times were read.
    attr_reader :notes

    # One pair of a name and a time, or two for the ends of a span. An open end's time is nil.
    def initialize(given)
      now = TimeSpan.nanos(Time.now)
      @times = given.map { |name, value| value && TypedTime.new(value, name, now) }
      @notes = []
    end

    # The block gives the time that the profiles cover, which decides the day of a time of day.
    def span(&covered)
      @notes = []
      first, last = @times
      return choose(first, covered).span if first && @times.size == 1
      return between(first, last, covered) if first && last

      TimeSpan.new(first ? choose(first, covered).instant : TimeSpan::FIRST,
                   last ? choose(last, covered).instant : TimeSpan::LAST)
    end

    private

    def between(first, last, covered)
      if last.dated? && !first.dated?
        to = choose(last, covered).instant
        from = beside(first, to) { |readings| readings.reverse.find { _1.instant < to } }
      else
        from = choose(first, covered).instant
        to = beside(last, from) { |readings| readings.find { _1.instant > from } }
      end
      return TimeSpan.new(from, to) if from && to

      last.refuse("#{last.text} is not after #{first.text}")
    end

    # The block picks among the readings around `other`, the span's other end.
    def beside(time, other)
      readings = time.readings(TimeSpan.new(other, other), wide: true)
      reading = yield(readings) or return
      overnight = !time.dated? && time.day_of(reading.instant) != time.day_of(other)
      checked(time, reading, readings).instant unless overnight && (reading.instant - other).abs > LONGEST_NIGHT
    end

    # The latest that is covered, or else the nearest.
    def choose(time, covered)
      dated = time.readings(TimeSpan.new(0, 0)) if time.dated?
      return checked(time, dated.fetch(0), dated) if dated&.one?

      within = covered.call
      readings = time.readings(within)
      best = readings.reverse.min_by do |reading|
        [within.from - reading.span.to, reading.span.from - within.to, -1].max
      end
      checked(time, best || readings.fetch(0), readings)
    end

    def checked(time, reading, readings)
      time.refuse("#{time.text} did not happen that night, since the clocks went forward") if reading.skipped
      twin = readings.find { |other| other != reading && time.day_of(other.instant) == time.day_of(reading.instant) }
      if twin
        other = TimeSpan.time(twin.instant).strftime("%FT%T%:z")
        @notes << "#{time.text} came twice that night, since the clocks went back, and the other is #{other}"
      end
      reading
    end
  end
  private_constant :TimeFilter
end
