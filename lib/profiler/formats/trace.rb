# frozen_string_literal: true

require "json"
require_relative "../profile/memory_track"
require_relative "../profile/thread_labels"
require_relative "../profile/timeline"
require_relative "../reporter"
require_relative "event_tracks"
require_relative "track"

module Profiler
  module Formats
    # The timeline as Chrome's trace events, which Perfetto reads too. Slices on a track must nest, so a thread has
    # one track for its stacks, one for its state, one for GC and one for events, and more where its fibers overlap.
    class Trace
      STATES = { "gvl_wait" => "GVL wait" }.freeze

      def self.write(profile, io)
        tables = Tables.of(profile)
        if tables.event_count.zero?
          raise Error, "a trace needs a timeline, and this profile has none: record it with `timeline: true`"
        end

        new(tables, profile.stats, io).write(MemoryTrack.of(profile))
      end

      def initialize(tables, stats, io)
        @tables = tables
        @io = io
        @pid = stats[:pid]
        @groups = Catalog.new(tables).group { |site| site.code.identity }
        @names = @groups.sites.map.with_index { |site, id| [site.code.title, site.kind, id] }
        @labels = tables.labels.then { |sets| tables.row_labels.map { |set| sets[set] } }
        @stacks = tables.row_stacks
        @slack = [tables.period[2] / 1000, 1000].max
        @track_count = 0
        @separator = ""
      end

      def write(sizes)
        @io.write('{"displayTimeUnit":"ms","traceEvents":[')
        timeline = Timeline.new(@tables)
        samples = by_thread(timeline.samples.sort)
        events = by_thread(timeline.events)
        (samples.keys | events.keys).each { |key| write_thread(samples[key].to_a, events[key].to_a) }
        sizes.each { |pid, readings| write_sizes(pid.nonzero? || 1, readings) }
        @io.write("\n]}\n")
      end

      private

      def by_thread(entries) = entries.group_by { |_start, _length, row| ThreadLabels.key(@labels[row]) }

      def write_thread(samples, events)
        labels = @labels[(samples.first || events.fetch(0)).last]
        pid = Integer((labels["pid"] || @pid).to_s, 10, exception: false) || 1
        title = ThreadLabels.title(labels)
        pauses, rest = samples.partition { |_start, _length, row| @labels[row]["state"] == "gc" }
        write_tracks(pid, title, rest, @slack) { |row| stack(row) }
        write_tracks(pid, "#{title}: state", rest, @slack) { |row| state(row) }
        write_tracks(pid, "#{title}: GC", pauses, 0) { |row| stack(row) }
        EventTracks.of(events).each_with_index do |track, index|
          write_track(pid, "#{title}: events", index, track.map { |start, finish, row| [event(row), start, finish] })
        end
      end

      # Counters of one name are stacked, so each has its own.
      def write_sizes(pid, readings)
        readings.product([["RSS", :rss], ["Ruby heap", :heap]]) do |reading, (name, key)|
          bytes = reading[key] or next
          emit(ph: "C", name:, ts: (reading[:at] - @tables.time_nanos) / 1000, pid:, args: { bytes: })
        end
      end

      def event(row) = Reporter::Events.identify(@labels[row]).reverse

      def stack(row) = @tables.path(@stacks[row]).map { |frame| @names[@groups.ids[frame]] }

      def state(row)
        endpoint, state = @labels[row].values_at("endpoint", "state")
        [([endpoint.to_s, :endpoint] if endpoint), ([STATES.fetch(state, state).to_s, :state] if state)].compact
      end

      def write_tracks(pid, title, events, slack)
        tracks = [] # : Array[Track]
        events.each do |start, length, row|
          track = tracks.find { |known| known.free_at?(start) } || tracks.push(Track.new(slack)).fetch(-1)
          track.add(start, start + length, yield(row))
        end
        tracks.each_with_index { |track, index| write_track(pid, title, index, track.slices) }
      end

      def write_track(pid, title, index, slices)
        tid = @track_count += 1
        emit(ph: "M", name: "thread_name", pid:, tid:, args: { name: index.zero? ? title : "#{title} ##{index + 1}" })
        slices.each do |(name, kind), start, finish|
          emit(ph: "X", name:, cat: kind.to_s, ts: start, dur: finish - start, pid:, tid:)
        end
      end

      def emit(event)
        @io.write(@separator, "\n", JSON.generate(event))
        @separator = ","
      end
    end
  end
end
