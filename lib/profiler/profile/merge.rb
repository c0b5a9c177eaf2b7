# frozen_string_literal: true

require_relative "elapsed"
require_relative "file_counts"
require_relative "memory_track"
require_relative "unsampled_time"

module Profiler
  # Joins profiles into one.
  module Merge
    BATCH = 64
    HEAPS = %w[inuse_space retained_space].freeze

    class << self
      # Each sample gets the `pid` of its profile, unless it has one. A block sees each set of labels and returns
      # the set to use, or nil to leave its samples out.
      def call(profiles, &relabel)
        sources = profiles.map { |profile| Tables.of(profile) }
        target = header(sources)
        profiles.each do |profile|
          pid = profile.stats[:pid]&.to_s
          target.copy(Tables.of(profile)) do |labels|
            labels["pid"] ||= pid if pid
            relabel ? relabel.call(labels) : labels
          end
        end
        tables, merged = UnsampledTime.redistribute(target, stats(profiles, target, filtered: !relabel.nil?))
        Profile.new(tables, merged)
      end

      # Like .call, for any number of paths: only a batch of files is in memory at a time. The block loads one.
      def files(paths, &load)
        return call(paths.map(&load)) if paths.size <= BATCH

        call(paths.each_slice([(paths.size / BATCH) + 1, BATCH].max).map { |slice| files(slice, &load) })
      end

      private

      def header(sources)
        target = Tables.create
        common = add_columns(target, sources.map(&:columns).reject(&:empty?))
        leader = sources.find { |source| common.include?(source.default_type) } || sources.fetch(0)
        target.default_type = leader.default_type
        Stats.foreign(sources.flat_map(&:comments)).each { |text| target.add_comment(text) }
        target.period = leader.period
        span(target, sources)
      end

      # As pprof has it: the earliest start, and the durations added up.
      def span(target, sources)
        target.set_times(sources.map(&:time_nanos).reject(&:zero?).min || 0,
                         sources.sum(&:duration_nanos).clamp(0, (1 << 63) - 1))
      end

      # Every type is kept. Returns the names of those that all sides have.
      def add_columns(target, lists)
        all = lists.flatten(1).uniq
        common = lists.reduce(:&) || all
        if all.uniq(&:first).size < all.size || (common.empty? && all.any?)
          described = lists.uniq.map { |columns| columns.map { |column| column.join("/") }.join(", ") }
          raise Error, "cannot merge profiles that measure different things: #{described.join(" and ")}"
        end

        all.each { |name, unit| target.add_column(name, unit) }
        common.map(&:first)
      end

      def stats(profiles, target, filtered:)
        ordered = profiles.sort_by { |profile| Tables.of(profile).time_nanos }
        merged = Stats.merge([*ordered.map(&:stats), *caveats(profiles).map { |text| { warning: text } }])
        merged.update(FileCounts.merge(profiles)).compact!
        merged.delete(:pid) if merged.key?(:pid) && Elapsed.processes(target.labels) > 1 # A source had several.
        merged = MemoryTrack.merge(ordered, merged)
        column = target.column("samples")
        merged[:samples] = target.row_values(column).sum if filtered && column
        merged.except(*Elapsed::KEYS, *Elapsed::ASKED).merge(Elapsed.stats(profiles, target))
      end

      # The profile of a stall has the columns, with nothing in them.
      def heap?(tables) = HEAPS.filter_map { tables.column(_1) }.any? { |column| tables.row_values(column).any?(1..) }

      def caveats(profiles)
        types = profiles.map { |profile| Tables.of(profile).columns.map(&:first) }.reject(&:empty?)
        partial = types.flatten.uniq - types.reduce(:&).to_a
        heaps = profiles.select { |profile| heap?(Tables.of(profile)) }.filter_map { |profile| profile.stats[:pid] }
        [("only some of the merged profiles have #{partial.join(", ")}" if partial.any?),
         ("several live-heap snapshots of one process are added up" if heaps.uniq.size < heaps.size)].compact
      end
    end
  end
  private_constant :Merge
end
