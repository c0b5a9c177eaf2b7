# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # Builds a Profile for the readers, within the limits that pprof files have.
      class Importer
        SAMPLES = %w[samples count].freeze
        WALL = %w[wall nanoseconds].freeze
        MAX_DEPTH = 1 << 18
        MAX_FRAMES = 1 << 28
        MAX_VALUE = (1 << 63) - 1
        MAX_EVENT = (1 << 32) - 1
        FRACTIONS = { "count" => 1, "thousandths" => 1000, "millionths" => 10**6, "billionths" => 10**9 }.freeze

        attr_reader :tables

        class << self
          def check_depth(depth)
            raise FormatError, "it has a stack deeper than the limit of 262,144 frames" if depth > MAX_DEPTH
          end

          # Values are whole. This is the largest unit in which no count is rounded by over 1%, and its multiple.
          def unit_for(counts)
            parts = counts.reject { |count| count == count.to_i }
            FRACTIONS.find { |_, scale| parts.all? { |part| near_whole?(part * scale) } } || FRACTIONS.to_a.fetch(-1)
          end

          private

          def near_whole?(number) = (number - number.round).abs * 100 <= number
        end

        # The last of `columns` is the default.
        def initialize(columns, budget)
          @tables = Tables.create
          @budget = budget
          @sums = columns.map { 0 }
          @depths = [0]
          @rows = @frame_count = 0
          columns.each { |name, unit| tables.add_column(name, unit) }
          tables.default_type = columns.fetch(-1).first
        end

        def frame(name, file = "", start_line = 0, line = 0)
          @budget.spend(name.bytesize + file.bytesize + Budget::OBJECT)
          function = tables.add_function(name.empty? ? "(unknown)" : name, file, start_line)
          tables.add_frame(function, line, 0, Origin::JIT_MARK.match?(name), 0)
        end

        # `frames` run from the root, or from under the stack `parent`, to the leaf.
        def stack(frames, parent = 0)
          Importer.check_depth(depth = @depths.fetch(parent) + frames.size)
          id = tables.add_stack(parent, frames)
          added = id + 1 - @depths.size
          if added.positive?
            @budget.spend(added * Budget::OBJECT)
            @depths.concat(((depth - added + 1)..depth).to_a)
          end
          id
        end

        def labels(pairs) = tables.add_label_set(pairs.compact.map { |key, value| [key.to_s, value.to_s] })

        # Returns the row.
        def add(stack, values, labels = 0)
          values.each_with_index { |value, column| too_large if (@sums[column] += value) > MAX_VALUE }
          row = tables.add_row(stack, labels, values)
          return row if row <= @rows

          @frame_count += @depths.fetch(stack)
          raise FormatError, "its stacks hold more than the limit of 268 million frames" if @frame_count > MAX_FRAMES

          @rows = row
        end

        # Puts a row on the timeline. Times are nanoseconds from the profile's start.
        def event(row, start, length)
          too_large if start.abs + length > MAX_VALUE
          tables.add_event(row, start / 1000, [((start + length) / 1000) - (start / 1000), MAX_EVENT].min)
        end

        # In nanoseconds. A start of 0 is unknown.
        def times(start, duration) = tables.set_times(start.clamp(0, MAX_VALUE), duration.clamp(0, MAX_VALUE))

        def finish(warnings: [], **stats)
          samples = tables.columns.index(SAMPLES)&.then { |column| @sums.fetch(column) }
          warning = warnings.compact.join("; ") if warnings.any?
          Profile.new(tables, { samples:, **stats, warning: }.compact)
        end

        private

        def too_large = raise(FormatError, "its counts are too large")
      end
    end
  end
end
