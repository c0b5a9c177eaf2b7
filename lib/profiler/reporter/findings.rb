# frozen_string_literal: true

require_relative "findings/batches"
require_relative "findings/repeats"
require_relative "findings/slow_queries"
require_relative "findings/units"
require_relative "findings/waits"

module Profiler
  module Reporter
    # What to look at first. The rules are few, and each says nothing unless it is sure.
    module Findings
      # The text and the page show this many, unless told otherwise.
      SHOWN = 5

      class << self
        # The most expensive comes first.
        def of(selection)
          repeats = Repeats.new(selection).findings
          known = repeats.map { |row| row.values_at(:name, :file, :line) }
          slow = SlowQueries.of(selection).reject { |row| known.include?(row.values_at(:name, :file, :line)) }
          (repeats + slow + Waits.new(selection).findings).sort_by { |row| [-row[:total], row[:message]] }
        end

        # `total` is in nanoseconds.
        def row(kind, message, advice, total:, site: nil, count: nil, **more)
          { kind:, message:, advice:, count:, total:, **AppLines.describe(site), **more }
        end

        def time(nanoseconds) = Amounts.text(nanoseconds, Events::UNIT)
      end
    end
  end
end
