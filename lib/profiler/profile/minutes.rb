# frozen_string_literal: true

require_relative "../options/time_span"
require_relative "elapsed"
require_relative "timeline_split"

module Profiler
  # Labels samples with their minute on the local clock, for `--by minute`.
  module Minutes
    KEY = "minute"
    MICROSECONDS = 60_000_000
    # A file with no timeline counts in the minute of its middle, unless it is longer than this.
    LONGEST = TimeSpan::MINUTE * 3 / 2
    # The offset tells apart the two hours of a night on which the clocks go back.
    NAME = /\A(\d{4})-(\d\d)-(\d\d) (\d\d):(\d\d) ([+-]\d\d:\d\d)/

    class << self
      # `by` is a report's option.
      def wanted?(by) = [by].flatten.any? { |text| text.to_s.b.split(",").any? { _1.strip.casecmp?(KEY) } }

      # A profile that does not say when it was recorded, or that has such a label of its own, stays as it is.
      def label(profile)
        tables = Tables.of(profile)
        covered = Elapsed.span(profile)
        return profile if covered.nil? || tables.labels.any? { |set| set.key?(KEY) }

        whole = { KEY => name_of_whole(covered) }
        labelled = tables.event_count.zero? ? tables.extract { |set| set.merge(whole) } : split(tables, whole)
        tables.comments.each { |text| labelled.add_comment(text) }
        Profile.new(labelled, profile.stats)
      end

      # When the minute of that name begins, in seconds. Nil for other text.
      def start_of(name)
        match = NAME.match(name) or return
        parts = match.captures.map(&:to_i)
        Time.new(parts[0], parts[1], parts[2], parts[3], parts[4], 0, match[6]).to_i
      rescue ArgumentError
        nil
      end

      private

      def name(nanos) = TimeSpan.time(nanos).strftime("%F %R %:z")

      def name_of_whole(covered)
        return name((covered.from + covered.to) / 2) if covered.length <= LONGEST

        first = name(covered.from)
        "#{first} to #{name(covered.to - 1).delete_prefix(first[0, 11].to_s).delete_suffix(first[-7..].to_s)}"
      end

      # An event stays whole, in the minute that it began in, so that it is counted once.
      def split(tables, whole)
        origin = tables.time_nanos / 1000
        pieces = lambda do |start, length, event|
          event ? [[(origin + start) / MICROSECONDS, start, length]] : by_minute(origin, start, length)
        end
        TimelineSplit.new(tables).call(pieces) do |minute|
          minute == TimelineSplit::REST ? whole : { KEY => name(minute * TimeSpan::MINUTE) }
        end
      end

      def by_minute(origin, start, length)
        from = origin + start
        to = from + length
        ((from / MICROSECONDS)..([to - 1, from].max / MICROSECONDS)).map do |minute|
          first = [from, minute * MICROSECONDS].max
          [minute, first - origin, [to, (minute + 1) * MICROSECONDS].min - first]
        end
      end
    end
  end
  private_constant :Minutes
end
