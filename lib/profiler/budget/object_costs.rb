# frozen_string_literal: true

module Profiler
  class BlockBudget
    # The objects or bytes that a block spent, by the app's line. What the VM and the profiler made is left out.
    class ObjectCosts
      # Those are the VM's caches, which only a first call fills, and other objects that Ruby code never sees.
      NOT_COUNTED = /\A(?:\(internal\)\z|RubyVM::InstructionSequence\z|Profiler::)/
      LIBRARY = File.expand_path("..", __dir__.to_s).then { |folder| %r{\A#{Regexp.escape(folder)}(?:/|\.rb\z)} }
      # The files that call other libraries for themselves, and never the program's own work.
      OWN_WORK = %r{#{LIBRARY}(?:recording|reporter|events/(?:event_sources|subscribers)|budget/(?:\w+_costs|limits))\b}
      # Active Support makes more objects for each subscriber, and a limit on events adds one.
      NOTIFYING = %r{/active_support/notifications(?:/fanout|/instrumenter)?\.rb\z}
      RUNNER = "Profiler::Sampler.run_block"
      LOADER = /\AKernel[#.](?:require|require_relative|load)\z/
      LOADING = "loading files, which happens once: call the code before the budget"

      def initialize(profile, type)
        @selection = Reporter.select(profile, type:)
        @stacks = @selection.tables.row_stacks
        @codes = {}
      end

      def to_a
        rows = @selection.weights.each_index.select { |row| @selection.weights[row].positive? && counted?(row) }
        lines = Reporter::AppLines.new(@selection)
        rows.group_by { |row| loading?(row) ? LOADING : place(lines[row]) }.map { |place, group| cost(place, group) }
      end

      private

      def class_of(row) = @selection.labels_of(row)["class"].to_s

      def counted?(row)
        return false if NOT_COUNTED.match?(class_of(row))

        stack = codes(row)
        stack.none? { |code| OWN_WORK.match?(code.file) } && !ours?(stack)
      end

      def loading?(row) = codes(row).any? { |code| LOADER.match?(code.name) }

      # From the frame that called the block. A thread that it started has none.
      def codes(row)
        @codes[@stacks[row]] ||= begin
          stack = @selection.tables.path(@stacks[row]).map { |frame| @selection.catalog.sites[frame].code }
          stack.drop(stack.rindex { |code| code.name == RUNNER }.to_i)
        end
      end

      # Ruby's own methods allocate for whichever code called them.
      def ours?(stack)
        code = stack.reverse_each.find { |each| each.name.start_with?("Profiler.", "Profiler::") || !builtin?(each) }
        return false if code.nil? || (code.name == RUNNER && !code.equal?(stack.last))

        code.kind == :c || LIBRARY.match?(code.file) || NOTIFYING.match?(code.file)
      end

      def builtin?(code) = !code.origin.ruby? || code.file.start_with?("<internal:")

      def place(site)
        site ? "#{Reporter::Place.of(site.code, site.line)} in #{site.code.title}" : Reporter::Grouping::REST
      end

      def cost(place, rows)
        classes = rows.group_by { |row| class_of(row) }.transform_values { |same| same.sum { @selection.weights[_1] } }
        named = classes.sort_by { |name, amount| [-amount, name] }.map { |name, amount| "#{amount} #{name}" }
        Cost.new(classes.values.sum, "#{place}  (#{named.first(4).join(", ")}#{", ..." if named.size > 4})")
      end
    end
  end
end
