# frozen_string_literal: true

require_relative "../../reporter"

module Profiler
  module Formats
    module HTML
      # One profile's share of a Payload. Its columns come in the order that page/model.js reads them.
      class Side
        IDS = "V*"
        AMOUNTS = "E*"
        COUNTS = %w[samples count].freeze
        SHOWN_STATS = %i[samples rss_start rss_end heap_start heap_end].freeze

        # By frame, from the first.
        attr_reader :sites

        attr_reader :label_sets

        def initialize(profile)
          @profile = profile
          @tables = Tables.of(profile)
          @stats = profile.stats
          @sites = Catalog.new(@tables).sites.drop(1)
          @label_sets = @tables.label_sets.map { |set| set.map { |key, value, unit| pair(key, value, unit.to_s) }.sort }
          @parents = @tables.stack_parents
        end

        def types = @tables.columns.uniq(&:first)
        def default_type = @tables.columns[@tables.default_column]&.first.to_s

        def summary
          counts = @stats.slice(*SHOWN_STATS).select { |_key, value| value.is_a?(Integer) }
          { frames: sites.size, stacks: @parents.size - 1, rows: @tables.row_count, events: @tables.event_count,
            time: @tables.time_nanos / 1_000_000, duration: @tables.duration_nanos / 1000,
            stats: { **counts, ruby: @stats[:ruby]&.to_s&.scrub }.compact }
        end

        def notices
          negative = @tables.columns.each_index.any? { |column| @tables.row_values(column).min&.negative? }
          [*Stats.warnings(@stats), Stats.note(@stats), ("negative values are shown as zero" if negative)]
            .compact.map(&:scrub)
        end

        # `set_numbers` gives each of #label_sets its place in the Payload.
        def each_column(types, set_numbers)
          yield sites.map(&:line).pack(IDS)
          yield distances.pack(IDS)
          yield @tables.stack_frames.drop(1).pack(IDS)
          yield @tables.row_stacks.drop(1).pack(IDS)
          yield row_labels(set_numbers).pack(IDS)
          yield idle_flags.pack(IDS)
          types.each { |type| yield (types == [COUNTS] && timed? ? intervals : values(type.first)).pack(AMOUNTS) }
        end

        def each_event_column
          rows, starts, lengths = @tables.events
          order = starts.each_index.sort_by { |event| starts[event] }
          yield gaps(order.map { |event| [starts[event], 0].max }).pack(AMOUNTS)
          yield order.map { |event| lengths[event] }.pack(IDS)
          yield order.map { |event| rows[event] - 1 }.pack(IDS)
        end

        private

        def pair(key, value, unit) = [key, unit.empty? ? value.to_s : "#{value} #{unit}"]

        def gaps(times) = times.map.with_index { |time, index| index.zero? ? time : time - times[index - 1] }

        def row_labels(set_numbers)
          numbers = label_sets.map { |set| set_numbers.fetch(set) }
          @tables.row_labels.drop(1).map! { |set| numbers.fetch(set) }
        end

        # A stack's parent is most often the stack before it, so these deflate to almost nothing.
        def distances = Array.new(@parents.size - 1) { |index| index + 1 - @parents[index + 1] }

        def values(name)
          column = @tables.column(name)
          column ? @tables.row_values(column).drop(1).map! { |value| [value, 0].max } : Array.new(@tables.row_count, 0)
        end

        # Against a profile of bare counts, time is counted in intervals: a long wait is only one of our samples.
        def intervals
          length = Intervals.length(@tables, @tables.default_column)
          values(default_type).map! { |time| time.zero? ? 0 : Intervals.count(time, length) }
        end

        def timed? = types.assoc(default_type)&.last == "nanoseconds"

        def idle_flags
          flags = Array.new(@tables.row_count, 0)
          return flags unless @tables.column("wall")

          Reporter::Selection.new(@profile, type: "wall").idle_rows.each { |row| flags[row - 1] = 1 }
          flags
        end
      end
    end
  end
end
