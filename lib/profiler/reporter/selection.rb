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
        @hidden = options.fetch(:hide, []).map { |text| Pattern.new(text) }
        @chosen = choose_rows
        @idle_rows = find_idle
        idle_rows.each { |row| @chosen[row] = false }
      end

      # The same rows, in another sample type.
      def of(type) = Selection.new(profile, **@options, type: type)

      # By row id, and zero for a row that is not chosen.
      def weights = @weights ||= values(type)
      def total = @total ||= weights.sum
      def filtered? = %i[labels threads focus ignore].any? { |key| @options[key] }

      def values(type)
        column = tables.column(type)
        column ? tables.row_values(column).map!.with_index { |value, row| @chosen[row] ? value : 0 } : @chosen.map { 0 }
      end

      # Sums the weights by what the block returns for each set of labels.
      def sum_by_labels
        sums = labels.map { 0 }
        weights.each_with_index { |weight, row| sums[row_labels[row]] += weight }
        sums.each_with_index.with_object(Hash.new(0)) do |(sum, set), found|
          found[yield(labels[set])] += sum unless sum.zero?
        end
      end

      # Like Catalog#group, without the frames that the options fold away.
      def group = catalog.group { |site| yield(site) unless hidden?(site) }

      # By row id: whether its stack has a frame that the block accepts.
      def rows_under(&) = tables.row_leaves(catalog.sites.map(&).map! { |hit| hit ? 1 : 0 }).map!(&:positive?)

      # The chosen rows as a profile whose default sample type is this one.
      def to_profile
        return profile unless filtered? || idle_rows.any? || @options[:type]

        part = tables.extract(rows: (1..tables.row_count).select { |row| @chosen[row] })
        part.default_type = type
        Stats.foreign(tables.comments).each { |text| part.add_comment(text) }
        Profile.new(part, tables.column("samples") ? profile.stats.merge(samples: values("samples").sum) : profile.stats)
      end

      def check_label(key)
        keys = labels.flat_map(&:keys).uniq.sort
        return if keys.include?(key)

        raise Error, "no sample has the label #{key}; #{keys.empty? ? "there are none" : "there are: #{keys.join(", ")}"}"
      end

      private

      def find_type(name)
        columns = tables.columns
        return columns[tables.default_column] || %w[samples count] unless name

        columns.assoc(name) || raise(Error, "there is no sample type #{name}; there are: #{columns.to_h.keys.join(", ")}")
      end

      def hidden?(site)
        (@options[:native] == false && site.origin.native?) || @hidden.any? { |pattern| pattern.site?(site) } ||
          (@options[:app] && site.kind != :app && site.kind != :gc)
      end

      def choose_rows
        wanted = @options.fetch(:labels, {})
        threads = @options[:threads]&.map { |text| Pattern.new(text) }
        sets = labels.map do |set|
          wanted.all? { |key, values| values.include?(set[key].to_s) } && (!threads || thread?(set, threads))
        end
        narrow(narrow(row_labels.map { |set| sets[set] }, :focus, true), :ignore, false)
      end

      def thread?(set, patterns)
        patterns.any? { |pattern| pattern.text == set["thread_id"].to_s || pattern.match?(set["thread_name"].to_s) }
      end

      def narrow(chosen, option, wanted)
        patterns = @options[option]&.map { |text| Pattern.new(text) }
        return chosen unless patterns

        under = rows_under { |site| patterns.any? { |pattern| pattern.site?(site) } }
        chosen.map!.with_index { |kept, row| kept && under[row] == wanted }
      end

      # Whoever names a thread or a method wants to see it, and a report of nothing helps no one.
      def find_idle
        return [] if type != "wall" || @options[:idle] || @options[:threads] || @options[:focus]

        walls = values("wall")
        rows = Idle.new(self).rows.select { |row| walls[row].positive? }
        rows.sum { |row| walls[row] } < walls.sum ? rows : []
      end
    end
  end
end
