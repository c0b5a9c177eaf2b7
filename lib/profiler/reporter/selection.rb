# frozen_string_literal: true

module Profiler
  module Reporter
    # The samples that a report is about: one sample type of the rows that pass the filters.
    class Selection
      attr_reader :profile, :tables, :catalog, :labels, :row_labels, :type, :unit, :idle_rows

      def initialize(profile, **options)
        @profile = profile
        @options = options
        @tables = Tables.of(profile)
        @catalog = Catalog.new(tables)
        @labels = tables.labels
        @row_labels = tables.row_labels
        @type, @unit = find_type(options[:type])
        @filter = Filter.new(self, options)
        @chosen = @filter.rows
        @idle_rows = find_idle
        idle_rows.each { |row| @chosen[row] = false }
      end

      # The same filters, in another sample type.
      def of(type) = Selection.new(profile, **@options, type: type)

      def weights = @weights ||= values(type)
      def total = @total ||= weights.sum
      def filtered? = @filter.any?
      def labels_of(row) = labels[row_labels[row]]

      # By row id.
      def all_values(type)
        column = tables.column(type)
        column ? tables.row_values(column) : row_labels.map { 0 }
      end

      # By row id, and zero for a row that is not chosen.
      def values(type) = all_values(type).then { |all| Array.new(all.size) { |row| @chosen[row] ? all[row] : 0 } }

      # Sums the weights by what the block returns for each set of labels.
      def sum_by_labels
        sums = labels.map { 0 }
        weights.each_with_index { |weight, row| sums[row_labels[row]] += weight }
        found = Hash.new(0) # : Hash[untyped, Integer]
        sums.each_with_index { |sum, set| found[yield(labels[set])] += sum unless sum.zero? }
        found
      end

      # Like Catalog#group, without the frames that the options fold away.
      def group = catalog.group { |site| yield(site) unless @filter.hidden?(site) }

      # By row id: whether its stack has a frame that the block accepts.
      def rows_under
        groups = catalog.sites.map { |site| yield(site) ? 1 : 0 }
        groups.include?(1) ? tables.row_leaves(groups).map(&:positive?) : row_labels.map { false }
      end

      # The chosen rows as a profile whose default sample type is this one.
      def to_profile
        return profile unless filtered? || idle_rows.any? || @options[:type]

        part = tables.extract(rows: (1..tables.row_count).select { |row| @chosen[row] })
        part.default_type = type
        tables.comments.each { |text| part.add_comment(text) }
        Profile.new(part, chosen_stats)
      end

      def check_label(key)
        keys = labels.flat_map(&:keys).uniq.sort
        return if keys.include?(key)

        raise Error, "no sample has the label #{key}; there are#{keys.empty? ? " none" : ": #{keys.join(", ")}"}"
      end

      private

      def chosen_stats = tables.column("samples") ? profile.stats.merge(samples: values("samples").sum) : profile.stats

      def find_type(name)
        columns = tables.columns
        return columns.at(tables.default_column) || %w[samples count] unless name

        columns.find { |type, _unit| type == name } ||
          raise(Error, "there is no sample type #{name}; there are: #{columns.map(&:first).join(", ")}")
      end

      # Whoever names a thread or a method wants to see it, and a report of nothing helps no one.
      def find_idle
        return [] if type != "wall" || @options.values_at(:idle, :threads, :focus).any?

        walls = values("wall")
        rows = Idle.new(self).rows.select { |row| walls[row].positive? }
        rows.sum { |row| walls[row] } < walls.sum ? rows : []
      end
    end
  end
end
