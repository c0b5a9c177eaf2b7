# frozen_string_literal: true

require "json"
require_relative "../profile/thread_labels"

module Profiler
  module Formats
    # speedscope's own format: the default sample type, as one profile for each thread, the busiest first.
    class Speedscope
      SCHEMA = "https://www.speedscope.app/file-format-schema.json"
      UNITS = %w[nanoseconds microseconds milliseconds seconds bytes].freeze

      def self.write(profile, io) = new(Tables.of(profile)).write(io)

      def initialize(tables)
        @tables = tables
        # One frame for each method: speedscope would show a frame for each line as several methods.
        @groups = Catalog.new(tables).group { |site| site.code.identity }
        @type, @unit = tables.columns[tables.default_column]
        @values = @type ? tables.row_values(tables.default_column) : [0]
        @stacks = tables.row_stacks
      end

      def write(io)
        head = { "$schema": SCHEMA, exporter: "profiler #{VERSION}", name: @type, shared: { frames: frames } }
        io.write(JSON.generate(head.compact).chop, ',"profiles":[')
        threads.each_with_index do |(title, rows), index|
          io.write(",") if index.positive?
          write_thread(io, title, rows)
        end
        io.write("]}\n")
      end

      private

      def frames
        @groups.sites.map do |site|
          { name: site.name, file: (site.file unless site.file.empty?), line: site.start_line.nonzero? }.compact
        end
      end

      def threads
        labels = @tables.labels
        sets = @tables.row_labels
        cpu = @tables.column("cpu")&.then { |column| @tables.row_values(column) } || @values
        lists = rows_by_thread(labels, sets).sort_by { |rows| -rows.sum { |row| cpu[row] } }
        return [["no samples", []]] if lists.empty?

        lists.map { |rows| [ThreadLabels.title(labels[sets[rows.fetch(-1)]]), rows] }
      end

      def rows_by_thread(labels, sets)
        keys = labels.map { |set| ThreadLabels.key(set) }
        @values.each_index.select { |row| @values[row].positive? }.group_by { |row| keys[sets[row]] }.values
      end

      def write_thread(io, title, rows)
        weights = rows.map { |row| @values[row] }
        head = { type: "sampled", name: title, unit: UNITS.find { |unit| unit == @unit } || "none", startValue: 0,
                 endValue: weights.sum, weights: weights }
        io.write(JSON.generate(head).chop, ',"samples":[')
        rows.each_slice(1000).with_index do |slice, index|
          io.write(index.zero? ? "" : ",", JSON.generate(slice.map { |row| stack(row) })[1..-2])
        end
        io.write("]}")
      end

      def stack(row)
        ids = @groups.ids
        @stacks[row].zero? ? [0] : @tables.path(@stacks[row]).map! { |frame| ids[frame] }
      end
    end
  end
end
