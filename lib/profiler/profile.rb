# frozen_string_literal: true

require_relative "files/destination"
require_relative "files/file_format"
require_relative "formats"
require_relative "profile/stats"
require_relative "profile/tables"

module Profiler
  # What a recording found. Immutable.
  class Profile
    # How it was recorded, what it cost and what was dropped, as a frozen Hash with Symbol keys.
    attr_reader :stats

    def initialize(tables, stats)
      @tables = tables.freeze
      @stats = stats.freeze
      freeze
    end

    # The gzipped pprof file, as a binary String.
    def to_pprof = @tables.encode(Stats.comments(stats) + Stats.foreign(@tables.comments))

    # Writes the profile and returns `target`. With no `format` the extension decides, and an unknown one means
    # pprof. A path gets the whole file or is left as it was.
    def export(target, format: nil)
      name = FileFormat.choose(format, Destination.path(target))
      Destination.open(target, binary: name == :pprof) { |io| Formats.write(name, self, io) }
      target
    end

    # A new Profile that holds the samples of all, each labelled with the `pid` that it came from.
    def merge(*others)
      stranger = others.grep_v(Profile)
      raise ArgumentError, "expected a #{Profile}, not #{stranger.first.inspect}" unless stranger.empty?

      Merge.call([self, *others])
    end

    # The sum of one sample type, or else of the default one, in that type's unit. Takes the keywords of #report.
    def total(type = nil, **keywords)
      reporting(type ? keywords.merge(type:) : keywords) { |part, options| Reporter.select(part, **options).total }
    end

    # The Hash that `profiler report --json` prints, with String keys. The keywords are that command's options.
    def report(**keywords)
      reporting(keywords) { |part, options| Reporter.build(part, limit: 0, json: true, **options).plain }
    end

    # The text that `profiler report` prints. Takes the keywords of #report.
    def to_s(color: false, **keywords)
      reporting(keywords) do |part, options|
        Reporter::Printer.new(nil, colour: color).text(Reporter.build(part, **options))
      end
    end

    def inspect
      "#<#{self.class} #{stats.except(:memory_track).map { |key, value| "#{key}: #{value.inspect}" }.join(", ")}>"
    end

    private

    def reporting(keywords)
      Traps.loading { [Catalog, Merge, require_relative("reporter"), require_relative("formats/span_reader")] }
      Traps.outside do
        options = Reporter::Keywords.check(keywords)
        yield SpanReader.part_of(self, options), options
      end
    end
  end
end
