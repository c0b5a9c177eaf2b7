# frozen_string_literal: true

module Profiler
  module Formats
    # Shares out one thread's events among tracks on which they nest. Those of different fibers may overlap instead.
    module EventTracks
      # Microseconds by which rounding may carry an event past the end of the one around it.
      ROUNDING = 1

      class << self
        # `events` are as Timeline#events has them. Each track is a list of a start, a finish and a row.
        def of(events)
          tracks = [] # : Array[[Array[slice], Array[Integer]]]
          events.each do |start, length, row|
            slices, ends = tracks.find do |_slices, open|
              fits?(open, start, start + length)
            end || tracks.push([[], []]).fetch(-1)
            ends << [start + length, *ends.last].min
            slices << [start, ends.fetch(-1), row]
          end
          tracks.map(&:first)
        end

        private

        # `open` has the ends of the events that have begun, the innermost last.
        def fits?(open, start, finish)
          open.pop while open.any? && open.fetch(-1) <= start
          open.empty? || finish <= open.fetch(-1) + ROUNDING
        end
      end
    end
  end
end
