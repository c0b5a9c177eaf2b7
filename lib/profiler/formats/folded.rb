# frozen_string_literal: true

require_relative "../profile/intervals"

module Profiler
  module Formats
    # Folded stacks, as flamegraph.pl reads them: `root;caller;leaf 12` on each line.
    module Folded
      class << self
        def write(profile, io)
          tables = Tables.of(profile)
          names = Catalog.new(tables).sites.map { |site| site.name.tr(";\r\n\u2028\u2029", ": ") }
          sums(tables, names).sort.each { |stack, value| io.write("#{stack} #{value}\n") }
        end

        private

        # Stacks that differ only in their labels or lines become one.
        def sums(tables, names)
          sums = Hash.new(0) # : Hash[String, Integer]
          return sums if tables.columns.empty?

          tables.row_stacks.zip(tables.row_values(tables.default_column)) do |stack, value|
            frames = stack.zero? ? [0] : tables.path(stack)
            sums[frames.map { |frame| names[frame] }.join(";")] += value if value&.positive?
          end
          interval = Intervals.length(tables, tables.default_column)
          sums.transform_values! { |value| Intervals.count(value, interval) }
        end
      end
    end
  end
end
