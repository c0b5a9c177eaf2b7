# frozen_string_literal: true

require_relative "../../profile/timeline"

module Profiler
  module Formats
    module HTML
      # One profile's share of a Payload. Its columns come in the order that page/model.js reads them.
      class Side
        IDS = "V*"
        AMOUNTS = "E*"
        THREAD_LABELS = %w[thread_id thread_name].freeze
        # These differ from run to run.
        RUN_LABELS = [*THREAD_LABELS, "pid"].freeze

        def initialize(selection, pair)
          @selection = selection
          @pair = pair
          @tables = selection.tables
          @stats = selection.profile.stats
          @wall = @tables.column("wall") ? selection.of("wall") : selection
        end

        # By label set: its thread, its state and its other labels. Nil for one that the filters leave out.
        def label_sets
          @label_sets ||= begin
            sets = @selection.labels
            used = @selection.row_labels.select.with_index { |_set, row| @selection.passing[row] }.tally
            threads = @pair ? sets.map { |set| ThreadLabels.portable_title(set) } : ThreadLabels.titles(sets)
            sets.map.with_index { |set, id| describe(set, threads[id]) if used[id] }
          end
        end

        def summary
          { frames: @selection.catalog.sites.size - 1, stacks: @tables.stack_count, rows: @tables.row_count,
            events: timeline.samples.size, spans: timeline.events.size,
            duration: Reporter::Period.new(@selection).elapsed.to_i / 1000, facts:,
            notes: memory.explanation + Reporter::Summary.new(@wall).notes.map(&:scrub), sizes: }
        end

        def notices
          negative = @tables.columns.each_index.any? { |column| @tables.row_values(column).min&.negative? }
          [*Stats.warnings(@stats).map(&:scrub), ("negative values are shown as zero" if negative)].compact
        end

        # `set_numbers` gives each of #label_sets its place in the Payload.
        def each_column(types, estimated, set_numbers, &)
          yield @selection.catalog.sites.drop(1).map(&:line).pack(IDS)
          # A stack's parent is most often the stack before it, so the distances deflate to almost nothing.
          @tables.packed_stacks.each(&)
          yield @tables.row_stacks.drop(1).pack(IDS)
          yield row_labels(set_numbers).pack(IDS)
          yield idle_flags.pack(IDS)
          types.each { |type| yield values(type).pack(AMOUNTS) }
          estimated.each { |type| yield variances(type).pack(AMOUNTS) }
        end

        def estimated?(type) = !recorded_variances(type).nil?

        def each_event_column
          [timeline.samples, timeline.events].each do |entries|
            yield gaps(entries.map { |start, _length, _row| [start, 0].max }).pack(AMOUNTS)
            yield entries.map { |_start, length, _row| length }.pack(IDS)
            yield entries.map { |_start, _length, row| row - 1 }.pack(IDS)
          end
        end

        private

        def timeline = @timeline ||= Timeline.new(@tables)
        def memory = @memory ||= Reporter::MemoryUse.new(@selection.profile)

        def sizes
          return [] if timeline.samples.empty?

          memory.readings.map { |each| [(each[:at] - @tables.time_nanos) / 1000, each[:rss].to_i, each[:heap].to_i] }
        end

        def facts
          samples, ruby = @stats.values_at(:samples, :ruby)
          [Reporter::Period.new(@selection).text, memory.sizes_line,
           ("#{Reporter::Amounts.text(samples, "count")} samples" if samples.is_a?(Integer)),
           ("Ruby #{ruby}".scrub if ruby)].compact
        end

        def describe(set, thread)
          { thread: ThreadLabels.key(set).last ? thread : "", state: Reporter::Summary.state(set),
            labels: set.except(*(@pair ? RUN_LABELS : THREAD_LABELS)).transform_values(&:to_s).sort }
        end

        def gaps(times) = times.map.with_index { |time, index| index.zero? ? time : time - times[index - 1] }

        def row_labels(set_numbers)
          numbers = label_sets.map { |set| set_numbers.fetch(set, 0) }
          @selection.row_labels.drop(1).map! { |set| numbers[set] }
        end

        def values(type)
          all = @selection.all_values(@pair&.counted? ? @selection.type : type)
          divisor = @pair&.divisor(@selection) || 1
          passing = @selection.passing
          Array.new(all.size - 1) { |at| passing[at + 1] && all[at + 1].positive? ? all[at + 1].fdiv(divisor) : 0 }
        end

        def recorded_variances(type) = @tables.column(type)&.then { |column| @tables.row_variances(column) }

        def variances(type)
          all = recorded_variances(type)
          square = (@pair&.divisor(@selection) || 1)**2
          Array.new(@tables.row_count) { |at| all && @selection.passing[at + 1] ? all[at + 1].fdiv(square) : 0 }
        end

        def idle_flags
          flags = Array.new(@tables.row_count, 0)
          @wall.all_idle_rows.each { |row| flags[row - 1] = 1 }
          flags
        end
      end
    end
  end
end
