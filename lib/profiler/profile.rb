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

    def inspect = "#<#{self.class} #{stats.map { |key, value| "#{key}: #{value.inspect}" }.join(", ")}>"
  end
end
