# frozen_string_literal: true

require_relative "importer"
require_relative "../profile/intervals"

module Profiler
  module Formats
    # Folded stacks, as flamegraph.pl reads them: `root;caller;leaf 12` on each line.
    module Folded
      COUNT = /\A\d{1,18}(?:\.\d+)?\z/

      class << self
        def write(profile, io)
          tables = Tables.of(profile)
          names = Catalog.new(tables).sites.map { |site| site.name.tr(";\r\n\u2028\u2029", ": ") }
          sums(tables, names).sort.each { |stack, value| io.write("#{stack} #{value}\n") }
        end

        def read(text)
          importer = Importer.new([Importer::SAMPLES])
          frames = Hash.new { |known, name| known[name] = importer.frame(name) } # : Hash[String, Integer]
          text.each_line(text.include?("\n") ? "\n" : "\r").with_index(1) do |line, number|
            stack, count = split(line.strip, number)
            importer.add(stack.split(";").map { |name| frames[name] }, [count]) if stack && count
          end
          raise FormatError, "it holds no stacks" if importer.empty?

          importer.finish({})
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

        def split(line, number)
          return if line.empty? || line == "#" || line.start_with?("# ")

          stack, _space, count = line.rpartition(/[ \t]/)
          return [stack.rstrip, Rational(count).round] if COUNT.match?(count) && !stack.empty?
          return if line.start_with?("#")

          raise FormatError, "it is not pprof or stackprof's JSON, and line #{number} is not a folded stack " \
                             "such as `main;work 12`"
        end
      end
    end
  end
end
