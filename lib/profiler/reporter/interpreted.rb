# frozen_string_literal: true

module Profiler
  module Reporter
    # Finds the Ruby methods whose time is not spent in compiled code.
    #
    # Compiled code spends much of its time in the VM's own C, where a sample has no JIT mark, so a small share of marks
    # shows that a method is compiled. A light method may get none by chance, but Ruby 3.3 and 3.4 also give no line
    # for a frame that YJIT entered. Such a method is listed only if it is heavy, as a loop that left its code is.
    class Interpreted
      MARKED_PERCENT = 5
      HEAVY_PERCENT = 2

      def initialize(selection)
        @selection = selection
        @compiled = self_times { |site| site.code.unmarked.identity if site.kind == :jit }
        @lineless = self_times { |site| site.line.zero? ? site.code.identity : :other }
      end

      def jit? = @compiled.any?

      def rows
        Breakdown.new(@selection, ["method"]).keyed_rows.filter_map do |identity, row|
          time = @compiled[identity] || 0
          next unless Origin::RUBY.include?(row[:kind]) && time * 100 < row[:self] * MARKED_PERCENT

          row.merge(interpreted: row[:self] - time, compiled: time) unless entered?(identity, row) && !heavy?(row)
        end
      end

      private

      def entered?(identity, row) = jit? && @lineless[identity].to_i * 2 > row[:self]
      def heavy?(row) = row[:self] * 100 >= @selection.total * HEAVY_PERCENT

      # What the block calls a frame => the time of the samples that end in such a frame.
      def self_times(&)
        groups = @selection.group(&)
        groups.keys.zip(@selection.tables.totals(groups.ids, @selection.weights).first).drop(1).to_h
      end
    end
  end
end
