# frozen_string_literal: true

module Profiler
  module Reporter
    # One view's rows. `columns` maps the keys that the text form shows to how: :amount, :share (an amount and its
    # part of `whole`), :change, :percent, :name or :detail. JSON gets every key, under the table's `key`.
    class Table
      attr_reader :key, :title, :columns, :rows, :unit, :whole, :limit, :empty

      # `limit` caps the rows shown, and `empty` is what to say when there are none.
      def initialize(key, title, columns, rows, unit:, whole:, limit: nil, empty: "nothing")
        @key = key
        @title = title
        @columns = columns
        @rows = rows
        @unit = unit
        @whole = whole
        @limit = limit
        @empty = empty
      end

      def to_a = limit&.positive? ? rows.first(limit) : rows
    end
  end
end
