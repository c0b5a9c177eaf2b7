# frozen_string_literal: true

module Profiler
  module Reporter
    # The samples that a report is about: one sample type of the rows that pass the filters.
    class Selection
      attr_reader :profile, :query, :filter, :tables, :catalog, :labels, :row_labels, :type, :unit

      # With no `type`, the profile's default.
      def initialize(profile, query, type = query.type)
        @profile = profile
        @query = query
        @tables = Tables.of(profile)
        @catalog = query.catalog(profile)
        @labels = query.labels(profile)
        @row_labels = tables.row_labels
        @type, @unit = find_type(type)
        @filter = Filter.new(query)
      end

      # The same filters, in another sample type.
      def of(type) = Selection.new(profile, query, type)

      def weights = @weights ||= values(type)
      def total = @total ||= weights.sum
      def labels_of(row) = labels[row_labels[row]]
      def events = @events ||= Events.new(self)
      def margins = defined?(@margins) ? @margins : @margins = Margins.of(self)

      # The same samples with other weights, which are by row id and exact.
      def reweighted(weights) = dup.tap { |copy| copy.weigh(weights) }

      # By row id: whether it passes the filters, idle or not.
      def passing = @passing ||= filter.rows(self)

      # The rows of wall time in which a thread had nothing to do, whatever the filters.
      def all_idle_rows = @all_idle_rows ||= type == "wall" ? Idle.new(self).rows : []

      # Whoever names a thread or a method wants to see it.
      def counts_idle? = %i[idle threads focus].any? { |option| query[option] }

      # Those that are set aside: none, if nothing else would be left.
      def idle_rows
        return [] if counts_idle?

        @idle_rows ||= begin
          walls = all_values("wall")
          rows = all_idle_rows.select { |row| passing[row] && walls[row].positive? }
          rows.any? && rows.sum { |row| walls[row] } < only(passing, walls).sum ? rows : []
        end
      end

      # By row id.
      def recorded_values(type)
        column = tables.column(type)
        column ? tables.row_values(column) : row_labels.map { 0 }
      end

      # By row id, and fit to be added up.
      def all_values(type) = summable(type, recorded_values(type))

      # The same, and zero for a row that is not chosen.
      def values(type) = summable(type, only(chosen, recorded_values(type)))

      # By row id: the weights of the stacks that have code which the block accepts.
      def weights_under(&) = only(rows_under(&), weights)

      # Sums the weights by what the block returns for each set of labels and its id.
      def sum_by_labels
        sums = labels.map { 0 }
        weights.each_with_index { |weight, row| sums[row_labels[row]] += weight }
        found = Hash.new(0) # : Hash[untyped, Integer]
        sums.each_with_index { |sum, set| found[yield(labels[set], set)] += sum unless sum.zero? }
        found
      end

      # Like Catalog#group, without the frames that the options fold away.
      def group(&)
        folding = Folding.new(query)
        return catalog.group(&) unless folding.any?

        hidden = by_code { |code| folding.hides?(code) }
        catalog.group { |site| yield(site) unless hidden[site.code] }
      end

      # By row id: whether its stack has code that the block accepts.
      def rows_under(&)
        accepted = by_code(&)
        groups = catalog.sites.map { |site| accepted[site.code] ? 1 : 0 }
        groups.include?(1) ? tables.row_leaves(groups).map(&:positive?) : row_labels.map { false }
      end

      # The chosen rows as a profile whose default sample type is this one.
      def to_profile
        return profile unless filter.any? || idle_rows.any? || query.type

        part = tables.extract(rows: (1..tables.row_count).select { |row| chosen[row] })
        part.default_type = type
        tables.comments.each { |text| part.add_comment(text) }
        Profile.new(part, chosen_stats)
      end

      protected

      def weigh(weights)
        @weights = only(chosen, weights)
        @total = @margins = nil
      end

      private

      def chosen = @chosen ||= passing.dup.tap { |rows| idle_rows.each { |row| rows[row] = false } }
      def summable(type, values) = Events::TYPES.include?(type) ? EventValues.new(self).call(type, values) : values
      def only(rows, values) = Array.new(values.size) { |row| rows[row] ? values[row] : 0 }
      def chosen_stats = tables.column("samples") ? profile.stats.merge(samples: values("samples").sum) : profile.stats

      # Asks the block once about each.
      def by_code
        answers = Hash.new { |known, code| known[code] = yield(code) } # : Hash[Code, untyped]
        answers.compare_by_identity
      end

      def find_type(name)
        columns = tables.columns
        return columns.at(tables.default_column) || %w[samples count] unless name

        columns.find { |type, _unit| type == name } ||
          raise(Error, "there is no sample type #{name}; there are: #{columns.map(&:first).join(", ")}")
      end
    end
  end
end
