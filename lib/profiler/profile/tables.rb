# frozen_string_literal: true

module Profiler
  # A profile's data, for the library's own use. Most of it is in C; sig/profiler/tables.rbs describes all of it.
  class Tables
    def self.of(profile) = profile.instance_variable_get(:@tables)

    def column(name) = columns.index { |type, _unit| type == name }

    # As in pprof, the last column stands in when none is named.
    def default_column = column(default_type) || (columns.size - 1)

    def period=(period)
      set_period(period[0], period[1], period[2])
    end

    def labels = label_sets.map { |set| set.to_h { |key, value| [key, value] } }

    def extract(types: columns.map(&:first), **options, &relabel)
      units = columns.to_h
      target = Tables.create
      types.each { |type| target.add_column(type, units.fetch(type)) }
      target.default_type = default_type if types.include?(default_type)
      target.period = period
      target.set_times(time_nanos, duration_nanos).copy(self, **options, &relabel)
    end

    def copy(source, rows: nil, max_depth: nil, timeline: true, &relabel)
      replacements = Tables.create if relabel
      sets = relabel && replacements && source.relabelled(replacements, &relabel)
      copy_rows(source, columns_in(source), rows, sets, replacements, max_depth, timeline)
    end

    protected

    def relabelled(replacements)
      label_sets.map do |set|
        before = set.to_h { |key, value| [key, value] }
        after = yield(before.dup)
        next unless after

        # A label that is left alone keeps its unit, and its repeats.
        kept = set.select { |key, _value| after[key] == before[key] }
        replacements.add_label_set(kept + after.reject { |key, value| before[key] == value }.to_a)
      end
    end

    private

    # A foreign file may give two columns one name.
    def columns_in(source)
      theirs = source.columns
      theirs == columns ? theirs.each_index.to_a : columns.map { |column| theirs.index(column) }
    end
  end
end
