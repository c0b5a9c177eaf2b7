# frozen_string_literal: true

module Profiler
  module Formats
    # Builds a Profile for the readers of text formats, within the limits that pprof files have.
    class Importer
      SAMPLES = %w[samples count].freeze
      MAX_DEPTH = 1 << 18
      MAX_VALUE = (1 << 63) - 1

      attr_reader :tables

      # The last of `columns` is the default.
      def initialize(columns)
        @tables = Tables.create
        @sums = columns.map { 0 }
        columns.each { |name, unit| tables.add_column(name, unit) }
        tables.default_type = columns.fetch(-1).first
      end

      def frame(name, file = "", start_line = 0, line = 0)
        function = tables.add_function(name.empty? ? "(unknown)" : name.scrub, file.scrub, start_line)
        tables.add_frame(function, line, 0, Origin::JIT_MARK.match?(name.scrub), 0)
      end

      # `frames` run from the root to the leaf.
      def add(frames, values)
        raise FormatError, "it has a stack deeper than the limit of 262,144 frames" if frames.size > MAX_DEPTH

        values.each_with_index { |value, column| @sums[column] += value }
        raise FormatError, "its counts are too large" if @sums.any? { |sum| sum > MAX_VALUE }

        tables.add_row(tables.add_stack(0, frames), 0, values)
      end

      def empty? = tables.row_count.zero?
      def finish(stats) = Profile.new(tables, { samples: @sums.first, **stats })
    end
  end
end
