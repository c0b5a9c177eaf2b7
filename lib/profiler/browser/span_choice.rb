# frozen_string_literal: true

require_relative "../formats/span_pair"

module Profiler
  class Browser
    # The span of a continuous folder that a query asks for, in the words of the command's options.
    class SpanChoice
      # Of more, a share is read, so that one request does not keep a server busy for minutes.
      MOST_FILES = 1000

      # As `at=` takes it. The offset keeps its meaning on the night that the clocks go back.
      def self.words(nanos)
        return "" if [TimeSpan::FIRST, TimeSpan::LAST].include?(nanos)

        time = TimeSpan.time(nanos)
        time.strftime("%F %T#{".%L" if time.usec >= 1000}#{time.utc_offset.zero? ? "Z" : "%:z"}")
      end

      def self.range(span) = "#{words(span.from)}..#{words(span.to)}"

      # Nil if the query names no span.
      def self.filter(query) = TimeFilter.of(TimeFilter::KEYS.to_h { |key| [key, query[key.name]] })

      attr_reader :span

      def initialize(folder, query)
        names = folder.window_names
        raise SpanReader::Empty, "the folder has no continuous profiles" if names.empty?

        @reader = SpanReader.new([["", names]], subject: "the folder", lenient: true) { |_, name| folder.load(name) }
        @filter = SpanChoice.filter(query) || raise(TypedTime::Refusal, "say which span, as in ?at=14:03")
        @span = @filter.span { @reader.covered }
        @against = query["against"]
      end

      def compared? = !@against.nil?
      def profile = @reader.read(span, most: MOST_FILES).profile(notes: @filter.notes)

      def pair
        against = SpanPair.against(@against, "against") unless @against == "before"
        sides = SpanPair.new(@reader, span, against:, notes: @filter.notes, most: MOST_FILES)
        Reporter::Diff.of(sides.before, sides.after, scale: sides.scale).pair
      end
    end
    private_constant :SpanChoice
  end
end
