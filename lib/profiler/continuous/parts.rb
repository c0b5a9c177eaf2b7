# frozen_string_literal: true

require_relative "series_labels"

module Profiler
  module Continuous
    # Cuts a profile into pprof files that a Pyroscope with default limits stores whole.
    class Parts
      # `time` and `duration` are in seconds.
      Part = Struct.new(:name, :pprof, :time, :duration)

      # Pyroscope names a profile type after the name, the sample type and the period type. So Grafana finds
      # CPU, wall time and memory in their usual places only if each comes in a file of its own.
      Kind = Struct.new(:name, :types, :period_type, :period_unit)
      KINDS = [
        Kind.new("process_cpu", %w[cpu], "cpu", "nanoseconds"),
        Kind.new("wall", %w[wall], "wall", "nanoseconds"),
        Kind.new("memory", %w[alloc_objects alloc_space inuse_objects inuse_space], "space", "bytes")
      ].freeze

      MAX_SAMPLES = 16_000
      MAX_DEPTH = 1000

      # Half of the burst that the server allows all of a tenant's processes together, before compression.
      MAX_BYTES = 1 << 20

      MILLISECOND = 1_000_000

      # Pyroscope keeps one profile for each series and millisecond, and drops the others after a 200. A process and
      # its forks share their series and often flush together. So the first process stamps its parts with even
      # milliseconds, and a fork with one in this many of the odd ones, chosen by its pid.
      FORK_SLOTS = 101

      def initialize(label_names, status, forked: false)
        @labels = SeriesLabels.new(label_names, status)
        @status = status
        @step, @slot = forked ? [2 * FORK_SLOTS, (2 * (Process.pid % FORK_SLOTS)) + 1] : [2, 0]
        @last_stamps = Hash.new(0)
      end

      def of(profile)
        source = Tables.of(profile)
        replacements, sets = @labels.rewrite(source)
        limit = MAX_DEPTH if source.depth > MAX_DEPTH # With a limit, the copy walks every row's stack.
        KINDS.flat_map do |kind|
          columns = kind.types.filter_map { |type| source.column(type) }
          next [] if columns.empty?

          tables = header(kind, source, columns)
          tables.__send__(:copy_rows, source, columns, nil, sets, replacements, limit, false)
          split(kind.name, tables.clear_variances) # The server would not keep them.
        end
      end

      private

      def header(kind, source, columns)
        tables = Tables.create
        columns.map { |column| source.columns.fetch(column) }.each { |type, unit| tables.add_column(type, unit) }
        tables.set_period(kind.period_type, kind.period_unit, kind.name == "memory" ? 1 : source.period.last)
        tables.set_times(source.time_nanos, source.duration_nanos)
      end

      def split(name, tables)
        return [] if tables.row_count.zero?
        return halve(name, tables) if tables.row_count > MAX_SAMPLES

        stamp = next_stamp(name, tables.time_nanos)
        pprof = tables.set_times(stamp, tables.duration_nanos).encode([])
        return halve(name, tables) if inflated_size(pprof) > MAX_BYTES

        @last_stamps[name] = stamp
        [Part.new(name, pprof, stamp / 1e9, tables.duration_nanos / 1e9)]
      end

      # A clock that was set back by over a minute is followed, or the stamps would stay ahead of it.
      def next_stamp(name, time)
        wanted = time / MILLISECOND
        last = @last_stamps[name] / MILLISECOND
        earliest = (last - wanted).between?(0, 60_000) ? last + 1 : wanted
        ((earliest + ((@slot - earliest) % @step)) * MILLISECOND) + (time % MILLISECOND)
      end

      def halve(name, tables)
        count = tables.row_count
        return too_large if count == 1

        [1..(count / 2), ((count / 2) + 1)..count].flat_map { |rows| split(name, tables.extract(rows: rows.to_a)) }
      end

      # A gzip file ends with it.
      def inflated_size(gzip) = gzip.unpack1("V", offset: gzip.bytesize - 4).to_i

      def too_large
        @status.add(:dropped)
        @status.notice(:too_large, "one stack takes more than #{MAX_BYTES} bytes, so it is not sent")
        []
      end
    end
    private_constant :Parts
  end
end
