# frozen_string_literal: true

module Profiler
  module Reporter
    # The events that pass a selection's filters. An event's row has the stack where it began, `event=KIND`, `KIND=NAME`
    # and the labels of the events around it. Its time includes that of the events inside it.
    class Events
      COUNT = "event_count"
      TIME = "event_time"
      TYPES = [COUNT, TIME].freeze
      UNIT = "nanoseconds"
      KIND = "event"
      # Holds the name where the program has a label of its own under the kind's key.
      NAME = "event_name"
      # An event hides the label of one of its own kind around it, so it names that one under this key.
      WITHIN = "event_within"

      # The events of one row.
      class Entry
        attr_reader :row, :labels, :kind, :name, :count, :time, :site

        def initialize(row, labels, count, time, site)
          @row = row
          @labels = labels
          @kind, @name = Events.identify(labels)
          @count = count
          @time = time
          @site = site
        end

        # Recursion counts once.
        def total = labels[WITHIN] == name ? 0 : time
      end

      class << self
        # Kind and name.
        def identify(labels) = labels[KIND].to_s.then { |kind| [kind, labels[name_key(labels)].to_s] }
        def name_key(labels) = labels.key?(NAME) ? NAME : labels[KIND].to_s

        # The one of `keys` whose events lie inside most of the others, or the last of equals. Nil if none is a kind.
        def innermost(keys, label_sets)
          sets = label_sets.select { |set| keys.include?(set[KIND]) && set.key?(set[KIND].to_s) }
          sets.max_by { |set| [set.slice(*keys).size, keys.index(set[KIND])] }&.then { |set| set[KIND].to_s }
        end

        def sum(entries) = { count: entries.sum(&:count), total: entries.sum(&:total) }
      end

      def initialize(selection)
        @selection = selection
      end

      def recorded? = !@selection.tables.column(COUNT).nil?
      def app_lines = @app_lines ||= AppLines.new(@selection)
      def entries = @entries ||= all.select { |entry| @selection.passing[entry.row] }

      # Whatever the filters.
      def all
        return [] unless recorded?

        @all ||= begin
          counts = @selection.recorded_values(COUNT)
          times = @selection.recorded_values(TIME)
          counts.each_index.select { |row| counts[row].positive? }.map do |row|
            Entry.new(row, @selection.labels_of(row), counts[row], times[row], app_lines[row])
          end
        end
      end

      # The entries of each kind, name and calling line, the longest first.
      def groups
        @groups ||= entries.group_by { |entry| [entry.kind, entry.name, entry.site] }.values.sort_by do |group|
          first = group.fetch(0)
          [-group.sum(&:total), first.kind, first.name, first.row]
        end
      end

      def describe(group)
        first = group.fetch(0)
        { kind: first.kind, name: first.name, **Events.sum(group), **AppLines.describe(first.site) }
      end

      # Kind => its count and its time, the longest first. One inside another of its kind adds no time.
      def kinds
        sums = entries.group_by(&:kind).transform_values do |list|
          { count: list.sum(&:count), total: EventValues.own_times(list).sum }
        end
        sums.sort_by { |kind, sum| [-sum[:total], kind] }.to_h
      end

      # "Events: 155 sql in 412 ms, 12 view in 530 ms"
      def line
        return if entries.empty?

        "Events: #{kinds.map { |kind, sum| EventViews.heading(kind, sum) }.join(", ")}"
      end
    end
  end
end
