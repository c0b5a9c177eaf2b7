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
      # These make a String for Ruby's tables of names, and drop it if those have one.
      INTERNING = /\A(?:String#(?:to_sym|intern)|Kernel#respond_to\?)\z/
      # A word there that only looks like a reference keeps an object alive in one run and not in the next.
      MACHINE_STACK = "(machine stack)"
      RUNNER = "Profiler::Sampler.run_block"
      LOADER = /\AKernel[#.](?:require|require_relative|load)\z/
      LOADING = "loading files, which happens once: call the code before the budget"

      def initialize(profile, type)
        @selection = Reporter.select(profile, type:)
        @retained = type == "inuse_objects"
      end

      def to_a
        lines = Reporter::AppLines.new(@selection)
        loading = nearest { |code| LOADER.match?(code.name) }
        groups = counted_rows.group_by { |row| inside?(loading[row]) ? :loading : lines[row] }
        groups.map { |site, rows| cost(site == :loading ? LOADING : place(site), rows) }
      end

      private

      def class_of(row) = @selection.labels_of(row)["class"].to_s

      def held_by_chance?(row) = @retained && @selection.labels_of(row)["retainer"].to_s.start_with?(MACHINE_STACK)

      # Ruby's own methods allocate for whichever code called them.
      def counted_rows
        own_work = nearest { |code| OWN_WORK.match?(code.file) }
        makers = nearest { |code| !builtin?(code) }
        @selection.weights.each_index.select do |row|
          @selection.weights[row].positive? && !NOT_COUNTED.match?(class_of(row)) && !held_by_chance?(row) &&
            !inside?(own_work[row]) && !left_out?(makers[row])
        end
      end

      # By row id: the code nearest to the leaf that the block accepts, or else that which called the budget's block.
      def nearest
        groups = @selection.catalog.group_codes { |code| code.identity if code.name == RUNNER || yield(code) }
        @selection.tables.row_leaves(groups.ids).map { |group| groups.sites.fetch(group).code if group.positive? }
      end

      def inside?(code) = code && code.name != RUNNER

      def left_out?(maker)
        inside?(maker) && (maker.kind == :c || LIBRARY.match?(maker.file) || NOTIFYING.match?(maker.file))
      end

      def builtin?(code)
        return false if code.name.start_with?("Profiler.", "Profiler::") || INTERNING.match?(code.name)

        !code.origin.ruby? || code.file.start_with?("<internal:")
      end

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
