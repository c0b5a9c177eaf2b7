# frozen_string_literal: true

require_relative "../formats/span_pair"

module Profiler
  module CLI
    # `--since`, `--until`, `--at` and `--against`, for the commands that read profiles.
    module TimeFlags
      private

      def times = @times ||= {}

      def time_options(parser)
        parser.on("--since TIME", "Only from then on: 14:03, 10m (ago) or ISO 8601") { |text| times[:since] = text }
        parser.on("--until TIME", "Only up to then. A time with no zone is local") { |text| times[:until] = text }
        parser.on("--at TIME", "Only that minute, second or day; or TIME..TIME") { |text| times[:at] = text }
      end

      def against_option(parser)
        parser.on("--against SPAN", "Compare the span with so long before it (1h), or with",
                  "another: 13:03, 13:00..14:00. Scales by length") { |text| times[:against] = text }
      end

      # Like Command#read, for the span that was asked for, if any. With `echo` it says how that was understood.
      def read_span(paths, by_minute: false, echo: false)
        filter = time_filter
        return read(paths) { |profile| by_minute ? Minutes.label(profile) : profile } unless filter

        profile = reading(paths) do |reader|
          reader.read(as_typed { filter.span { reader.covered } }, by_minute:).profile(notes: filter.notes)
        end
        echo_span(profile) if echo
        profile
      end

      # Before, after, and their Scale or nil. With no `base`, both are spans of `paths`.
      def read_sides(base, paths, by_minute: false)
        return [read_span(base, by_minute:), read_span(paths, by_minute:), nil] if base && !times[:against]

        pair = read_spans(base, paths, by_minute)
        [pair.before, pair.after, pair.scale]
      end

      def read_spans(base, paths, by_minute)
        filter = time_filter or raise UsageError, "say which span to compare, with --at, or --since and --until"
        against = as_typed { SpanPair.against(times[:against], "--against") }
        reading(paths) do |reader|
          as_typed do
            SpanPair.new(reader, filter.span { reader.covered }, against:, by_minute:, notes: filter.notes,
                                                                 base: base ? SpanReader.of(inputs(base)) : reader)
          end
        end
      end

      def echo_span(profile, name = "Span")
        lines = ["#{name}: #{Elapsed.asked(profile)&.text}", Stats.note(profile.stats)]
        lines.compact.each { |line| err.puts Terminal.safe(line) }
      end

      def time_filter = as_typed { TimeFilter.of(times, prefix: "--") }
      def reading(paths) = Progress.show(err, "Reading") { yield SpanReader.of(inputs(paths)) }

      def as_typed
        yield
      rescue TypedTime::Refusal => e
        raise UsageError, e.message
      end
    end
  end
end
