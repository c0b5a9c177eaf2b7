# frozen_string_literal: true

module Profiler
  module Reporter
    # Paths from the heap's roots, and the few of them that account for its memory. Nearly every path ends in a String
    # or an Array, so a holder is a path that is followed only as far as it tells something.
    class PathTree
      # A branch with this much of the whole gets a row of its own.
      HEAVY = 0.01
      # A branch with this much of its step takes that step's row further.
      DOMINANT = 0.8
      # Their slots have no names, so a path does not end at one while it can say what is inside.
      CONTAINERS = %w[Array Hash].freeze

      # The end of one path. Each sum is of all that lies at it or beyond. `before` is 0 except in a diff.
      class Step
        attr_reader :name, :site, :parent, :children
        attr_accessor :before, :after, :variance, :objects, :own_objects

        def initialize(name, site, parent)
          @name = name
          @site = site
          @parent = parent
          @children = {}
          @before = @after = @variance = @objects = @own_objects = 0
        end

        def weight = (after - before).abs
        def path = parent&.then { |above| above.path << self } || []
        def heir = children.each_value.max_by(&:weight)
        def container? = CONTAINERS.include?(name)
      end

      # The path to `step`, as the name for all that lies beyond `start` but not beyond one of `others`.
      class Holder
        attr_reader :step

        def initialize(step, start, others)
          @step = step
          @start = start
          @others = others
        end

        def sum(&) = yield(@start) - @others.sum(&)
      end

      attr_reader :root

      def initialize
        @root = Step.new("", nil, nil)
        @steps = []
      end

      def child(step, name, site = nil) = step.children[name] ||= Step.new(name, site, step).tap { @steps << _1 }

      # Comes once, when each step has what lies at it. They add up to the whole. `whole` is what HEAVY is a part of,
      # and the block says whether a path has told enough.
      def holders(whole = nil, &enough)
        add_up
        least = HEAVY * (whole || root.children.each_value.sum(&:weight))
        root.children.each_value.flat_map { |step| follow(step, step, least, enough) }
      end

      private

      def add_up
        @steps.reverse_each do |step|
          parent = step.parent or next
          parent.before += step.before
          parent.after += step.after
          parent.variance += step.variance
          parent.objects += (step.objects += step.own_objects)
        end
      end

      def follow(step, start, least, enough)
        heir = step.heir
        return [Holder.new(step, start, [])] if heir.nil? || heir.weight.zero? || (!step.container? && enough[step])

        heavy = step.children.each_value.select { |child| child.weight >= least }
        return follow(heir, start, least, enough) if heavy.size < 2 && heir.weight >= DOMINANT * step.weight

        heavy.flat_map { |child| follow(child, child, least, enough) } << Holder.new(step, start, heavy)
      end
    end
  end
end
