# frozen_string_literal: true

module Profiler
  # What a recording found. Immutable.
  class Profile
    attr_reader :stats

    def initialize(tables, stats)
      @tables = tables
      @stats = stats.freeze
      freeze
    end
  end
end
