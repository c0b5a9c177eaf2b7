# frozen_string_literal: true

module Profiler
  module Reporter
    # The tables of events: the list of them all, and what a sum by an event's kind gains.
    class EventViews
      COLUMNS = { count: :count, total: :amount, place: :detail, name: :name }.freeze

      def self.heading(kind, sum)
        "#{Amounts.text(sum[:count], "count")} #{kind} in #{Amounts.text(sum[:total], Events::UNIT)}"
      end

      def initialize(selection)
        @selection = selection
        @events = selection.events
        @query = selection.query
        @kind = @query.event_kind
      end

      # A script gets one table. A person gets one for each kind, or a boot's thousand files would bury its queries.
      def list
        rows = @events.groups.map { |group| @events.describe(group) }
        return [table("Events", rows)] if @query[:json] || rows.empty?

        kinds = rows.group_by { |row| row[:kind] }
        @events.kinds.map { |kind, sum| table(EventViews.heading(kind, sum), kinds.fetch(kind)) }
      end

      # Whether the table is of files being loaded, whose own time says little without their total.
      def loading? = @kind == "require" && @query.by.one? && ["wall", Events::TIME].include?(@selection.type)

      # The columns that #counted adds.
      def columns
        return {} unless @kind

        added = { count: :count, event_time: :duration }
        @selection.type == Events::COUNT ? added.except(:count) : added
      end

      # The breakdown's rows with their counts and exact times, and rows for the events too brief to be sampled.
      def counted(breakdown)
        return breakdown.rows unless @kind

        rows = breakdown.keyed_rows.transform_values { |row| row.merge(count: 0, event_time: 0) }
        of_kind.group_by { |entry| breakdown.key_of(entry.row) }.each do |key, entries|
          row = rows[key] ||= breakdown.describe(0, key).merge(total: 0)
          row.update(count: entries.sum(&:count), event_time: entries.sum(&:total))
        end
        loading? ? with_own_times(rows.values) : rows.values
      end

      private

      def of_kind = @of_kind ||= @events.entries.select { |entry| entry.kind == @kind }

      def with_own_times(rows)
        own = Hash.new(0) # : Hash[String, Integer]
        EventValues.own_times(of_kind).each_with_index { |time, at| own[of_kind[at].name] += time }
        rows.map do |row|
          row[:count].zero? ? row.merge(self: row[:total]) : row.merge(self: own[row[:name]], total: row[:event_time])
        end
      end

      def table(title, rows)
        empty = @events.recorded? ? "there were none" : "this profile was recorded without events"
        Table.new(:events, title, COLUMNS, rows, unit: Events::UNIT, whole: 0, limit: @query.limit, empty:)
      end
    end
  end
end
