# frozen_string_literal: true

module Profiler
  module Formats
    # Turns stacks in order of time into slices that nest, by joining neighbours as far as their roots agree.
    class Track
      # Key, start and finish. A slice comes before those inside it.
      attr_reader :slices

      # Samples are not exactly end to end: a gap up to `slack` is closed, and an overlap up to twice that is cut.
      def initialize(slack)
        @slack = slack
        @slices = []
        @open = []
        @finish = nil
      end

      def free_at?(start) = start >= (@finish || start) - (2 * @slack)

      def add(start, finish, keys)
        last = @finish
        if last.nil? || start > last + @slack
          @open.clear
          extend_to(start, finish, keys)
        elsif finish > last
          extend_to(last, finish, keys)
        end
      end

      private

      def extend_to(start, finish, keys)
        @open = @open.first(@open.each_index.find { |depth| @open[depth].first != keys[depth] } || @open.size)
        @open.each { |slice| slice[2] = finish }
        keys.drop(@open.size).each { |key| @open << @slices.push([key, start, finish]).fetch(-1) }
        @finish = finish
      end
    end
  end
end
