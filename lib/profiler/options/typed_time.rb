# frozen_string_literal: true

require_relative "../runtime/utf8"
require_relative "quantity"
require_relative "time_span"

module Profiler
  # A time as people type it: "14:03", "10m" for so long ago, or ISO 8601. It is local unless it has a zone. A time
  # of day can mean any day, and a local time comes twice when the clocks go back, so it has several readings.
  class TypedTime
    DAY = 86_400
    ZONE = /(?<zone>(?:utc|gmt)?[+-]\d\d(?::?[0-5]\d)?|[a-z]{1,5})/
    SECONDS = /(?<second>[0-5]\d)(?<fraction>[.,]\d{1,9})?/
    DATE = /(?<year>\d{4})-(?<month>\d\d)-(?<day>\d\d)/
    CLOCK = /(?<hour>\d\d?)(?::(?<minute>[0-5]\d)(?::#{SECONDS})?)? *(?<half>[ap]m)?/
    BASIC = /(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)t(?<hour>\d\d)(?<minute>[0-5]\d)#{SECONDS}?/
    FORM = /\A(?:#{DATE}(?:(?:t| +)#{CLOCK})?|#{CLOCK}|#{BASIC}) *#{ZONE}?\z/
    FORMS = "14:03, 10m for ten minutes ago, or ISO 8601 as in 2026-03-01T14:03:20Z"

    # A time cannot be read, or makes no span.
    class Refusal < ArgumentError; end

    # `span` is as long as the last unit that was typed. `skipped` is for a time that the clocks jumped over.
    Reading = Struct.new(:instant, :span, :skipped)

    # "10m" or "1h 30m" in nanoseconds, else nil. A bare number could be a time of day, so it needs a unit.
    def self.length(text)
      seconds = Quantity.seconds(text) if text.b.match?(/[a-z]\s*\z/i)
      (seconds * TimeSpan::SECOND).round if seconds&.finite?
    end

    attr_reader :text

    # `value` is a String or a Time. `name` is what errors call the option.
    def initialize(value, name, now)
      @name = name
      @text = UTF8.scrub(value.to_s).strip
      @instant = value.is_a?(Time) ? TimeSpan.nanos(value) : ago(now)
      @parts = @instant ? {} : read_parts
      @offset = read_offset
      check unless @instant
    end

    def dated? = !(@instant || @parts["year"]).nil?

    # In order. Those of a time of day are on the days of `within`, and those beside them if `wide`.
    def readings(within, wide: false)
      instant = @instant
      return [Reading.new(instant, minute_of(instant), false)] if instant
      return on(date) if dated?

      first = day_of(within.from)
      last = day_of(within.to)
      margin = wide ? DAY : 0
      # Only the last days and the first can be the latest that is covered, or the nearest.
      days = [first - margin, first, last - DAY, last, last + margin].grep((first - margin)..(last + margin))
      days.uniq.sort.flat_map { |day| on(day) }
    end

    # The midnight that begins its day in this time's zone, as if that were UTC.
    def day_of(nanos)
      seconds = nanos / TimeSpan::SECOND
      (seconds + (@offset || Time.at(seconds).utc_offset)) / DAY * DAY
    end

    def refuse(reason) = raise(Refusal, "#{@name} #{reason}")

    private

    def ago(now)
      words = @text.downcase.delete_suffix("ago").delete_prefix("-")
      words == "now" ? now : TypedTime.length(words)&.then { |length| now - length }
    end

    def minute_of(nanos) = (nanos - (nanos % TimeSpan::MINUTE)).then { TimeSpan.new(_1, _1 + TimeSpan::MINUTE) }
    def number(name) = @parts[name].to_i
    def date = Time.utc(number("year"), number("month"), number("day")).to_i

    # An hour alone could be a length of time.
    def read_parts
      parts = FORM.match(@text.downcase)&.named_captures
      parts&.values_at("year", "minute", "half")&.any? ? parts.to_h : refuse("takes #{FORMS}, not #{@text}")
    end

    def unit
      return TimeSpan::SECOND if @parts["second"]

      TimeSpan::MINUTE * (@parts["minute"] ? 1 : 60)
    end

    def read_offset
      zone = @parts["zone"].to_s
      return 0 if %w[z utc gmt].include?(zone)

      sign, hours, minutes = zone.match(/([+-])(\d\d):?(\d*)/)&.captures
      ((hours.to_i * 3600) + (minutes.to_i * 60)) * (sign == "-" ? -1 : 1) if sign
    end

    def check
      refuse("#{@text} is no time of day") unless hours.cover?(number("hour")) && @offset.to_i.abs < DAY
      refuse("#{@text} is on no such date") if dated? && !real_date?
    end

    def hours
      return 1..12 if @parts["half"]

      number("minute").zero? && number("second").zero? ? 0..24 : 0..23
    end

    def real_date?
      (1..12).cover?(number("month")) && (1..31).cover?(number("day")) && Time.at(date).utc.day == number("day")
    end

    def seconds_into_day
      hour = number("hour")
      hour = (hour % 12) + (@parts["half"] == "pm" ? 12 : 0) if @parts["half"]
      (hour * 3600) + (number("minute") * 60) + number("second")
    end

    def on(day)
      return [whole_day(day)] unless @parts["hour"]

      wall = day + seconds_into_day
      found = instants(wall)
      (found.empty? ? [after_jump(wall)] : found).map do |seconds|
        instant = (seconds * TimeSpan::SECOND) + ("0#{@parts["fraction"]}".tr(",", ".").to_r * TimeSpan::SECOND).to_i
        Reading.new(instant, TimeSpan.new(instant, instant + unit), found.empty?)
      end
    end

    # It may have 23 or 25 hours, and in some zones no midnight.
    def whole_day(day)
      from, to = [day, day + DAY].map { |wall| (instants(wall).first || after_jump(wall)) * TimeSpan::SECOND }
      Reading.new(from.to_i, TimeSpan.new(from.to_i, to.to_i), false)
    end

    def after_jump(wall) = wall - Time.at(wall - DAY).utc_offset

    # When the clock on the wall showed this: never, once or twice.
    def instants(wall)
      offset = @offset
      return [wall - offset] if offset

      offsets = [wall - DAY, wall + DAY].map { |seconds| Time.at(seconds).utc_offset }.uniq
      in_zone(offsets.map { wall - _1 }.select { |seconds| seconds + Time.at(seconds).utc_offset == wall }.sort)
    end

    # Names of zones are not unique, so only the local one's are known.
    def in_zone(found)
      zone = @parts["zone"] or return found
      half_years = [0, 182 * DAY, -182 * DAY].product(found).map { |shift, seconds| Time.at(seconds + shift) }
      known = half_years.find { |time| time.zone.to_s.casecmp?(zone) }
      return found.map { |seconds| seconds + Time.at(seconds).utc_offset - known.utc_offset }.uniq if known

      found.empty? ? found : refuse("#{@text} is not in the local zone; give an offset such as +02:00, or set TZ")
    end
  end
  private_constant :TypedTime
end
