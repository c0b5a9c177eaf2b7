# frozen_string_literal: true

module Profiler
  module Reporter
    # A selection summed by properties of its frames, by labels, or by both. JIT marks always fold into their method.
    class Breakdown
      NONE = "(none)"

      # `by` is as Query#by gives it. With Counterparts, rows have keys that pair with the other profile's.
      def initialize(selection, by, counterparts = nil)
        @selection = selection
        @by = by
        @counterparts = counterparts
        @frames, @labels = by.partition { |dimension| Grouping::KEYS.key?(dimension) }
      end

      def frames? = @frames.any?
      def title = @by.map { |dimension| heading(dimension) }.join(" and ")
      def key = Grouping::KEYS.fetch(@by.fetch(-1)) { |dimension| dimension == "thread" ? :threads : :labels }

      # The columns that say what a row is of.
      def columns
        names = @by.one? ? { name: :name } : @by.to_h { |dimension| [heading(dimension), :name] }
        @by.intersect?(%w[method line]) ? names.merge(place: :detail) : names
      end

      def check_labels
        missing = (@labels - ["thread"]).map { |dimension| heading(dimension) } - @selection.query.label_keys
        raise Error, @selection.filter.no_label(missing.fetch(0)) if missing.any?
      end

      # Each has :name and :total. Those of frames have :self, and the others a sum for each state.
      def rows = keyed_rows.values

      def keyed_rows
        @keyed_rows ||= Margins.rows(@selection) do |selection|
          selection == @selection ? summed_rows : Breakdown.new(selection, @by, @counterparts).keyed_rows
        end
      end

      # Where a row of the profile is among the #keyed_rows of a sum by labels.
      def key_of(row) = names[@selection.row_labels[row]]

      def groups
        @groups ||= @selection.group do |site|
          next Grouping.key(@frames.fetch(0), site, @counterparts) if @frames.size == 1

          keys = @frames.map { |dimension| Grouping.key(dimension, site, @counterparts) }
          keys.all? && keys
        end
      end

      # `names` are the labels' values.
      def describe(group, names = [])
        parts = @frames.map { group.zero? ? { name: Grouping::REST } : Grouping.describe(_1, groups.sites[group]) }
        parts.concat(names.map { |name| { name: } })
        return parts.fetch(0) if @by.one?

        joined(@by.to_h { |dimension| [heading(dimension), parts.fetch((@frames + @labels).index(dimension).to_i)] })
      end

      private

      def summed_rows
        return label_rows unless frames?

        @labels.empty? ? frame_rows : crossed_rows
      end

      def heading(dimension) = dimension.delete_prefix("label:")

      def joined(parts)
        by = parts.transform_values { |part| part[:title] || part[:name] }
        parts.values.reduce(:merge).except(:title).merge(name: by.values.join(", "), by:)
      end

      def frame_rows
        selves, totals = @selection.tables.totals(groups.ids, @selection.weights)
        totals[0] = selves[0]
        totals.each_index.reject { |group| totals[group].zero? }.to_h do |group|
          [groups.keys[group], describe(group).update(self: selves[group], total: totals[group])]
        end
      end

      def label_rows
        rows = {} # : Hash[untyped, row]
        @selection.sum_by_labels { |labels, set| [names[set], Summary.state(labels)] }.each do |(key, state), sum|
          row = rows[key] ||= describe(0, key).update(total: 0)
          row[:total] += sum
          row[state.to_sym] = sum if @selection.type == "wall"
        end
        rows
      end

      def crossed_rows
        crossed_sums.flat_map do |key, (selves, totals)|
          totals.map do |group, total|
            [[key, groups.keys[group]], describe(group, key).update(self: selves[group], total:)]
          end
        end.to_h
      end

      # The labels' values => self and total, by group.
      def crossed_sums
        stacks = @selection.tables.row_stacks
        sums = Hash.new { |all, key| all[key] = [Hash.new(0), Hash.new(0)] } # : Hash[Array[String], [sums, sums]]
        @selection.weights.each_with_index do |weight, row|
          next if weight.zero?

          selves, totals = sums[names[@selection.row_labels[row]]]
          path = groups_of(stacks[row])
          selves[path.fetch(-1)] += weight
          path.uniq.each { |group| totals[group] += weight }
        end
        sums
      end

      def groups_of(stack)
        path = @selection.tables.path(stack).map! { |frame| groups.ids[frame] } - [0]
        path.empty? ? [0] : path
      end

      # By label set.
      def names = @names ||= @labels.map { |dimension| values_of(dimension) }.transpose

      def values_of(dimension)
        sets = @selection.labels
        return sets.map { |set| set.fetch(heading(dimension), NONE).to_s } unless dimension == "thread"

        @counterparts ? sets.map { |set| ThreadLabels.portable_title(set) } : ThreadLabels.titles(sets)
      end
    end
  end
end
