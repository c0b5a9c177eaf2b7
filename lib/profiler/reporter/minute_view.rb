# frozen_string_literal: true

require_relative "../profile/minutes"

module Profiler
  module Reporter
    # A sum by minute, in the order of time. Where the limit leaves some out, those shown are the busiest.
    class MinuteView
      LIMIT = 60
      BAR = 20

      # `table` is the sum as it would be for any label.
      def initialize(table, query)
        @table = table
        @query = query
        @limit = query[:limit] || LIMIT
      end

      def table
        rows = @table.rows
        return @table unless rows.any? { |row| start(row) }

        shown = @limit.zero? ? rows.size : @limit
        busiest = rows.first(shown).sort_by.with_index { |row, rank| [start(row) || Float::INFINITY, rank] }
        title = "#{@table.title}#{", the #{shown} busiest" if rows.size > shown}"
        Table.new(@table.key, title, @table.columns.merge(bar: :name), with_bars(busiest) + rows.drop(shown),
                  unit: @table.unit, whole: @table.whole, limit: @limit)
      end

      private

      def start(row) = Minutes.start_of(row.dig(:by, Minutes::KEY) || row[:name])

      def with_bars(rows)
        most = rows.map { |row| row[:total] }.max
        return rows if @query[:json] || !most.positive?

        rows.map { |row| row.merge(bar: "#" * (BAR * row[:total].fdiv(most)).round.clamp(0, BAR)) }
      end
    end
  end
end
