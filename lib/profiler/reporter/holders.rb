# frozen_string_literal: true

module Profiler
  module Reporter
    # What holds the memory of a heap snapshot, or what holds more of it than in an earlier one.
    class Holders
      TYPES = %w[retained_objects retained_space].freeze
      # With this many objects at its end, a path has reached what is being collected.
      MANY = 10

      def self.in?(selection) = TYPES.include?(selection.type)

      def initialize(after, before = nil)
        @after = after
        @before = before
        @tree = PathTree.new
      end

      def table
        rows = found.map do |holder|
          describe(holder).update(total: holder.sum(&:after), objects: holder.sum(&:objects))
        end
        table_of("What holds the memory", { total: :share, objects: :count }, rows, :total)
      end

      def changes(pair)
        rows = found.map do |holder|
          before = pair.scale(holder.sum(&:before), pair.before)
          after = pair.scale(holder.sum(&:after), pair.after)
          change = pair.round(after - before)
          describe(holder).update(before:, after:, change:, percent: Amounts.percent(change, before))
        end
        table_of("Changes in #{pair.type} by holder", Diff::COLUMNS, rows, :change, empty: "no change")
      end

      private

      def table_of(title, columns, rows, order, **options)
        ranked = Table.rank(rows.reject { |row| row[order].zero? }) { |row| row[order].abs }
        Table.new(:holders, title, columns.merge(name: :name, place: :detail), ranked,
                  unit: @after.unit, whole: @after.total, limit: @after.query.limit, **options)
      end

      def found
        @before&.then { |side| each_row(side) { |step, weight| step.before += weight } }
        objects = @after.recorded_values("retained_objects")
        each_row(@after) do |step, weight, row|
          step.after += weight
          step.own_objects += objects[row]
        end
        @tree.holders { |step| step.own_objects >= MANY && !leads_to_app?(step) }
      end

      # With --app, only the paths that go through the app's code.
      def each_row(side)
        weights = side.query[:app] ? side.weights_under { |code| code.kind == :app } : side.weights
        steps = steps_of(side)
        stacks = side.tables.row_stacks
        weights.each_with_index { |weight, row| yield steps[stacks[row]], weight, row unless weight.zero? }
      end

      # By stack id. Steps go by name, so that two snapshots pair though lines have moved.
      def steps_of(side)
        sites = side.catalog.sites
        parents = side.tables.stack_parents
        side.tables.stack_frames.each_with_index.with_object([]) do |(frame, stack), steps|
          steps << (stack.zero? ? @tree.root : @tree.child(steps[parents[stack]], sites[frame].name, sites[frame]))
        end
      end

      # A library's many wrappers say less than the app's objects or blocks inside them.
      def leads_to_app?(step)
        return false if step.site&.kind == :app && !PathText::BLOCK.match?(step.name)

        beyond = step.heir
        beyond = beyond.heir while beyond && (PathText.variable?(beyond) || beyond.site&.kind != :app)
        !beyond.nil? && beyond.weight >= step.weight * PathTree::HEAVY * MANY
      end

      # Its place is where the app's code first takes hold, or failing that its root's.
      def describe(holder)
        path = holder.step.path
        sites = path.filter_map(&:site)
        site = sites.find { |each| each.kind == :app } || sites.first
        { name: PathText.full(path), title: PathText.short(path), kind: site&.kind,
          **AppLines.describe((site if site&.line&.positive?)) }
      end
    end
  end
end
