# frozen_string_literal: true

module Profiler
  module Reporter
    # Pairs the code of one file in two profiles, when lines may have been added or removed between them. Each profile
    # holds only what was sampled, so the nth block of one need not be the nth of the other.
    #
    # It keeps the order, and looks for many pairs, of like weight, that moved by the same distance as their neighbours.
    class Alignment
      # `share` is its part of the profile's total.
      Item = Struct.new(:name, :line, :share)
      # A list of pairs, from the last one back.
      Chain = Struct.new(:score, :before, :after, :rest)

      # A pair scores 1, and up to LIKENESS more. A change of distance costs less than one pair and more than half.
      LIKENESS = 0.5
      EDIT = 0.6
      MOST_CELLS = 250_000

      def initialize(before, after)
        @before = before.sort_by { |item| [item.line, item.name] }
        @after = after.sort_by { |item| [item.line, item.name] }
      end

      def pairs
        return @before.zip(@after) if same_shape?
        return in_place if @before.size * @after.size > MOST_CELLS

        chains = [best]
        chains << chains.fetch(-1).rest while chains.fetch(-1).rest
        chains.select(&:before).map { |chain| [chain.before, chain.after] }
      end

      private

      def shape(items) = items.map { |item| [item.name, item.line] }

      def same_shape?
        shape(@before) == shape(@after) ||
          (@before.size * @after.size > MOST_CELLS && @before.map(&:name) == @after.map(&:name))
      end

      def in_place
        known = shape(@after).zip(@after).to_h
        @before.filter_map { |item| known[[item.name, item.line]]&.then { |other| [item, other] } }
      end

      # `row[n]` is the best chain of the items before this one and the first n of the other side.
      def best
        start = Chain.new(0.0)
        by_distance = { 0 => start }
        rows = @before.reduce(Array.new(@after.size + 1, start)) do |row, item|
          @after.each_with_index.with_object([start]) do |(other, at), next_row|
            chain = extend_chain(row[at], by_distance, item, other) if item.name == other.name
            next_row << ([row[at + 1], next_row[at], chain].compact.max_by(&:score) || start)
          end
        end
        rows.fetch(-1)
      end

      def extend_chain(any, by_distance, item, other)
        distance = other.line - item.line
        level = by_distance[distance]
        rest, score = level && level.score >= any.score - EDIT ? [level, level.score] : [any, any.score - EDIT]
        most = [item.share, other.share].max
        likeness = most.positive? ? [item.share, other.share].min / most : 1
        by_distance[distance] = Chain.new(score + 1 + (LIKENESS * likeness), item, other, rest)
      end
    end
  end
end
