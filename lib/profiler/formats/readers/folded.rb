# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # Folded stacks: `root;caller;leaf 12` on each line, or with two counts as difffolded.pl writes them.
      class Folded
        COUNT = /\A(?:\d{1,18}(?:\.\d{1,30})?|\.\d{1,30})(?:[eE][+-]?\d\d?)?\z/

        # rbspy writes a frame as `name - file:line`, and Pyroscope as `file:line - name`.
        RUBY_FILE = %r{\(unknown\)|<internal:\S+>|\S*\.(?:rb|erb|haml|slim|jbuilder|rake|ru)|\S*bin/[\w-]+}
        PLACE = /(?<file>#{RUBY_FILE})(?::(?<line>-?\d{1,9}))?/
        PLACED = /\A(?:(?<name>.+) - #{PLACE}|#{PLACE} - (?<name>.+))\z/
        MAX_PLACED = 1024
        TWO_COUNTS = "each line has two counts: this shows the second, and the sample type `before` the first"

        def initialize(text, budget)
          @text = text
          @budget = budget
          @newline = text.include?("\n") ? "\n" : "\r"
          @frames = {}
          # The count of each stack, as it is written.
          @counts = Hash.new(0)
          # The same, taking a number that ends the stack for a first count.
          @before = Hash.new(0)
          @after = Hash.new(0)
          @single = false
        end

        def profile
          @budget.spend((@text.count(@newline) * Budget::RECORD) + (@text.count(";") * Budget::VALUE))
          @text.each_line(@newline).with_index(1) { |line, number| read_line(line.strip, number) }
          raise FormatError, "it holds no stacks" if @counts.empty?

          @single ? build({ "samples" => @counts }) : build({ "before" => @before, "samples" => @after })
        end

        private

        def read_line(line, number)
          return if line.empty? || line == "#" || line.start_with?("# ")

          stack, count = split(line)
          return note(stack, count, number) if stack && count
          return if line.start_with?("#")

          raise FormatError, "it is in no format that is read: line #{number} is not a folded stack " \
                             "such as `main;work 12`"
        end

        def split(line)
          stack, _space, count = line.rpartition(/[ \t]/)
          return unless COUNT.match?(count) && !stack.empty?

          [stack.rstrip, count.match?(/\D/) ? count.to_r : count.to_i]
        end

        def note(stack, count, number)
          @counts[stack] += count
          shorter, first = split(stack) if stack.getbyte(-1)&.between?(0x30, 0x39)
          return @single = true unless shorter && first

          @first_double ||= number
          @before[shorter] += first
          @after[shorter] += count
        end

        def build(columns)
          unit, scale = Importer.unit_for(columns.values.flat_map(&:values))
          importer = Importer.new(columns.keys.map { |name| [name, unit] }, @budget)
          columns.fetch("samples").each_key do |stack|
            Importer.check_depth(stack.count(";"))
            frames = stack.split(";").map { |name| @frames[name] ||= frame(importer, name) }
            importer.add(importer.stack(frames), columns.values.map { |counts| (counts[stack] * scale).round })
          end
          importer.finish(warnings: [doubles])
        end

        def frame(importer, text)
          match = PLACED.match(text) if text.bytesize <= MAX_PLACED && text.include?(" - ")
          return importer.frame(text) unless match

          importer.frame(match[:name].to_s, match[:file].to_s, 0, [match[:line].to_i, 0].max)
        end

        def doubles
          return TWO_COUNTS unless @single
          return unless @first_double

          "line #{@first_double} ends in two numbers, but others do not, so the first is read as part of a name"
        end
      end
    end
  end
end
