# frozen_string_literal: true

module Profiler
  # A timeline has two sorts of entries. Those of samples say what a thread did, and follow one another. Those of
  # events, such as queries, lie over them, so they are no part of a thread's time. Each is a start, a length and a row.
  class Timeline
    # Both are in order of their start, and an event comes before those inside it.
    attr_reader :samples, :events

    def initialize(tables)
      counts = tables.column("event_count")&.then { |column| tables.row_values(column) } || []
      rows, starts, lengths = tables.events
      entries = starts.zip(lengths, rows) # : Array[untyped]
      events, samples = entries.partition { |_start, _length, row| counts[row]&.positive? }
      @samples = samples.sort_by!(&:first)
      @events = events.sort_by! { |start, length, _row| [start, -length] }
    end
  end
  private_constant :Timeline
end
