# frozen_string_literal: true

module Profiler
  # Time as a count of sampling intervals, for formats that hold only counts. The `samples` column will not do,
  # since a long wait is one sample there.
  module Intervals
    FALLBACK = 1_000_000

    # How much of a column makes one count.
    def self.length(tables, column)
      return 1 unless tables.columns.fetch(column).last == "nanoseconds"

      _name, unit, period = tables.period
      unit == "nanoseconds" && period.positive? ? period : FALLBACK
    end

    # At least one, so that no stack disappears.
    def self.count(value, length) = [(value + (length / 2)) / length, 1].max
  end
  private_constant :Intervals
end
