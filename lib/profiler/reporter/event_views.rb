# frozen_string_literal: true

module Profiler
  module Reporter
    # The tables of events: the list of them all, and what a sum by an event's kind gains.
    class EventViews
      COLUMNS = { count: :count, total: :amount, place: :detail, name: :name }.freeze

      # What a slow suite or boot is made of. The report opens with the slowest of a kind that took so long in all.
      OPENING = { "test" => "tests", "factory" => "factories", "initializer" => "initializers",
                  "require" => "files to load" }.freeze
      OPENING_ROWS = 5
      LEAST_OPENING_TIME = 1_000_000_000
      LEAST_OPENING_SHARE = 0.1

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

      # The tables that an overview of wall time opens with.
      def slowest
        least = [LEAST_OPENING_TIME, @selection.total * LEAST_OPENING_SHARE].max
        sums = @events.kinds.select { |_kind, sum| sum[:total] >= least }
        OPENING.slice(*OPENING.keys & sums.keys).map do |kind, noun|
          Table.new(:slowest, "Slowest #{noun} (--by #{kind})", { self: :share, count: :count, name: :name },
                    Table.rank(own_rows(kind)) { |row| row[:self] }.first(OPENING_ROWS),
                    unit: Events::UNIT, whole: @selection.total)
        end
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

      def of_kind(kind = @kind) = @events.entries.select { |entry| entry.kind == kind }

      # A row for each name, whose time leaves out the events of its kind inside it.
      def own_rows(kind)
        entries = of_kind(kind)
        times = EventValues.own_times(entries)
        entries.each_index.group_by { |at| entries[at].name }.map do |name, places|
          { name:, self: places.sum { |at| times[at] }, count: places.sum { |at| entries[at].count } }
        end
      end

      def with_own_times(rows)
        own = own_rows(@kind).to_h { |row| [row[:name], row[:self]] }.tap { |times| times.default = 0 }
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
