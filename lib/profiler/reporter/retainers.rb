# frozen_string_literal: true

module Profiler
  module Reporter
    # Pairs the line that allocated a live object with what holds it, from the `retainer` label.
    class Retainers
      LABEL = "retainer"
      TYPES = %w[inuse_space inuse_objects].freeze

      # Nil unless the profile has retainers, and the report is of live objects or of no type in particular.
      def self.table(selection)
        live = TYPES.include?(selection.type)
        return unless (live || !selection.query.type) && selection.labels.any? { |set| set.key?(LABEL) }

        new(live ? selection : selection.of(TYPES.fetch(0))).table if selection.tables.column(TYPES.fetch(0))
      end

      def initialize(selection)
        @selection = selection
      end

      def table
        # The first objects on a path that the line made are those that are held, and the rest are their parts.
        rows = trees.flat_map do |site, tree|
          tree.holders(@selection.total) { |step| step.own_objects.positive? }.map { |holder| row(site, holder) }
        end
        Table.new(:retainers, "What holds the objects still alive", { total: :share, source: :name, name: :name },
                  Table.rank(rows.reject { |row| row[:total].zero? }) { |row| row[:total] },
                  unit: @selection.unit, whole: @selection.total, limit: @selection.query.limit)
      end

      private

      # By the line that allocated.
      def trees
        found = Hash.new { |all, site| all[site] = PathTree.new } # : Hash[Catalog::Site?, PathTree]
        @selection.weights.each_with_index do |weight, row|
          text = @selection.labels_of(row)[LABEL]
          add(found[line_of(row)], text.to_s, row) if text && weight.positive?
        end
        found
      end

      def add(tree, text, row)
        step = PathText.split(text).reduce(tree.root) { |above, name| tree.child(above, name) }
        step.after += @selection.weights[row]
        step.variance += @selection.margins&.then { |margins| margins.selection.weights[row] }.to_i
        step.own_objects += 1
      end

      # The app's last line, or failing that any Ruby code's.
      def line_of(row)
        @app_lines ||= AppLines.new(@selection)
        @ruby_lines ||= AppLines.new(@selection) { |site| site.origin.ruby? && !site.file.start_with?("<internal:") }
        @app_lines[row] || @ruby_lines[row]
      end

      def row(site, holder)
        path = holder.step.path
        line = AppLines.describe(site)
        found = { name: PathText.full(path), title: "held by #{PathText.short(path)}", total: holder.sum(&:after),
                  source: "allocated #{site ? "at #{line[:place]}" : "outside Ruby code"}", **line }
        @selection.margins&.add(found, { total: holder.sum(&:variance) }) || found
      end
    end
  end
end
