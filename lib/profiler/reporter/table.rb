# frozen_string_literal: true

module Profiler
  module Reporter
    # One view's rows. `columns` maps the keys that the text form shows to how: :amount, :share (an amount and its
    # part of `whole`), :change, :percent, :count, :duration, :mark, :name or :detail. A key that is a String is one
    # of a row's :by. JSON gets every key, under the table's `key`.
    class Table
      attr_reader :key, :title, :columns, :rows, :unit, :whole, :limit, :empty

      # The greatest first. Ties go by total, name and place; only they are compared as Arrays, which is slow.
      def self.rank(rows, &)
        rows.group_by(&).sort_by { |amount, _ties| -amount }.flat_map do |_amount, ties|
          ties.size == 1 ? ties : ties.sort_by { |row| [-row.fetch(:total, 0), row[:name], row[:place].to_s] }
        end
      end

      # `limit` caps the rows shown unless it is 0, and `empty` is what to say when there are none.
      def initialize(key, title, columns, rows, unit:, whole:, limit: 0, empty: "nothing")
        @key = key
        @title = title
        @columns = columns
        @rows = rows
        @unit = unit
        @whole = whole
        @limit = limit
        @empty = empty
      end

      def to_a = limit.zero? ? rows : rows.first(limit)

      # Its first rows, with no word of the others.
      def first(count) = Table.new(key, title, columns, rows.first(count), unit:, whole:, empty:)
    end
  end
end
