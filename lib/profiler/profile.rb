# frozen_string_literal: true

require_relative "destination"
require_relative "formats"
require_relative "stats"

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
    def to_pprof = @tables.encode(Stats.comments(stats))

    # Writes the profile and returns `target`. With no `format` the extension decides, and an unknown one means
    # pprof. A path gets the whole file or is left as it was.
    def export(target, format: nil)
      name = Formats.choose(format, Destination.path(target))
      Destination.open(target, binary: name == :pprof) { |io| Formats.write(name, self, io) }
      target
    end

    def inspect = "#<#{self.class} #{stats.map { |key, value| "#{key}: #{value.inspect}" }.join(", ")}>"
  end
end
