# frozen_string_literal: true

require_relative "../runtime/process_memory"
require_relative "elapsed"

module Profiler
  # The size of each of a profile's processes over time. One process's ends are stats of their own. The readings of a
  # timeline, and the ends of the files that were merged, travel in one more.
  #
  # A reading is a pid, nanoseconds since 1970, and as many of ProcessMemory::FIELDS as are known. 0 is unknown.
  module MemoryTrack
    KEY = :memory_track
    ENDS = [*ProcessMemory::START, *ProcessMemory::FINISH].freeze
    READING = /\b\d{1,19}(?: \d{1,19}){3,8}\b/
    MOST_READINGS = 2000
    MOST_PROCESSES = 200

    class << self
      # Pid => its readings in order, each a Hash of :at and the fields.
      def of(profile)
        by_process(readings(profile)).transform_values do |all|
          all.map { |_pid, at, *sizes| { at:, **ProcessMemory::FIELDS.zip(sizes.map(&:nonzero?)).to_h.compact } }
        end
      end

      # The stat for the sampler's readings, whose times count from `start`.
      def recorded(sizes, start) = dump(sizes.map { |at, *bytes| [Process.pid, start + at, *bytes] })

      # Puts right the stats of the merge of `ordered`. One process went from the first one's start to the last's end.
      def merge(ordered, stats)
        track = dump(ordered.flat_map { |profile| readings(profile) })
        stats = stats.except(*ENDS) if track || stats.key?(:pid)
        stats = stats.except(KEY).merge({ KEY => track }.compact)
        return stats unless stats.key?(:pid)

        stats.merge(ordered.fetch(0).stats.slice(*ProcessMemory::START), ordered.fetch(-1).stats.slice(*ProcessMemory::FINISH))
      end

      # The stats of the part of a profile that is inside a TimeSpan.
      def clip(profile, span)
        track = dump(readings(profile).select { |reading| reading.fetch(1).between?(span.from, span.to) })
        profile.stats.except(KEY, *ENDS).merge({ KEY => track }.compact)
      end

      private

      def readings(profile)
        text = profile.stats[KEY].to_s.b[0, MOST_READINGS * 200].to_s
        first, last = ends(profile)
        [first, *text.scan(READING).map { |reading| reading.to_s.split.map(&:to_i) }, last].compact
      end

      def ends(profile)
        stats = profile.stats
        sizes = [ProcessMemory::START, ProcessMemory::FINISH].map { |keys| keys.map { |key| count(stats[key]) } }
        start = count(Tables.of(profile).time_nanos)
        both = sizes.zip([start, start + count(Elapsed.of(profile))]).map do |fields, at|
          [count(stats[:pid]), at, *fields] unless fields.all?(0)
        end
        # A heap snapshot has only an end.
        both.all? || stats.key?(:slots_end) ? both : []
      end

      def count(value) = value.is_a?(Integer) && value.positive? ? value : 0

      def by_process(all)
        all.uniq.each_with_index.sort_by { |reading, index| [reading[1], index] }.map(&:first).group_by(&:first)
      end

      def dump(all)
        return if all.empty?

        processes = by_process(all).values.max_by(MOST_PROCESSES) { |own| own.fetch(-1).fetch(2) }
        kept = processes.flat_map { |own| thin(own, MOST_READINGS / processes.size) }
        kept.map { |reading| reading.drop(4).all?(0) ? reading.first(4) : reading }.map { _1.join(" ") }.join(",")
      end

      # Keeps both ends, and the largest of each stretch of time between them.
      def thin(all, most)
        return all if all.size <= most

        first, *middle, last = all
        step = ((last[1] - first[1]) / (most / 2)) + 1
        [first, *middle.group_by { (_1[1] - first[1]) / step }.map { |_step, some| some.max_by { _1[2] } }, last]
      end
    end
  end
  private_constant :MemoryTrack
end
