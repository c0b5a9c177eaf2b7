# frozen_string_literal: true

require_relative "../runtime/clock"

module Profiler
  class Browser
    # How busy the processes were in each column of a TimeAxis.
    #
    # A day's files take minutes to read. So they are read in rounds, one from each column, for as long as there is
    # time, and those that were read stand for the rest of their column. A stall would easily be missed that way, but
    # its window is long, which shows in the names, so those are read first.
    class Activity
      RSS = "rss"
      MOST_LONG = 100
      MOST_FILES = 10_000
      # Seconds after which even the first round ends. In a busy server each file waits for the GVL several times.
      DEADLINE = 5

      # The part of the files that was read, and how many of those could not be.
      attr_reader :share, :damaged

      # `totals` is a Cache of WindowTotals. `covered` is the time of all the files. No round after the first goes on
      # past `seconds`.
      def initialize(windows, axis, totals, covered:, seconds:)
        @axis = axis
        @covered = covered
        @totals = totals
        @began = Clock.now
        @series = {}
        @damaged = 0
        long = windows.long(axis.span).first(MOST_LONG)
        long.each { |name| add(name, 1) if read?(name, DEADLINE) }
        @share = sample(groups(windows, long), seconds)
      end

      # By column: the mean count of threads in a state, or for RSS the bytes of the largest process. Nil where
      # nothing was recorded.
      def series(key) = @series[key] ||= Array.new(@axis.size)

      # Whether some columns are blank only for want of time.
      def unfinished? = @unfinished

      private

      # The names that end in each column, the newest column first. A last group has those that reach back into it.
      def groups(windows, long)
        beyond = TimeSpan.new(@axis.span.to, @axis.span.to + (2 * windows.usual.to_i))
        spans = [beyond, *(@axis.size - 1).downto(0).map { |index| @axis.column(index) }]
        spans.map { |span| (windows.ending_in(span) - long).sort_by(&:hash) }.reject(&:empty?)
      end

      def sample(groups, seconds)
        counts = read_rounds(groups, seconds)
        @unfinished = counts.include?(0)
        groups.each_with_index do |names, group|
          names.first(counts[group]).each { |name| add(name, names.size.fdiv(counts[group])) }
        end
        groups.empty? ? 1.0 : counts.sum.fdiv(groups.sum(&:size))
      end

      # Returns how many of each group's first names are in the cache.
      def read_rounds(groups, seconds)
        counts = groups.map { 0 }
        going = groups.each_index.to_a
        until going.empty? || counts.sum >= MOST_FILES
          going.select! do |group|
            name = groups[group].at(counts[group])
            counts[group] += 1 if name && read?(name, counts[group].zero? ? DEADLINE : seconds)
          end
        end
        counts
      end

      # Reads it, unless that would begin after so many seconds.
      def read?(name, seconds)
        @totals[name] if Clock.now - @began < seconds
        @totals.key?(name)
      end

      # A file's times are spread evenly over its window.
      def add(name, weight)
        totals = @totals[name] or return @damaged += 1
        span = totals.span
        @axis.indexes(span).each do |index|
          add_to_column(index, totals, (span & @axis.column(index)).length.fdiv([span.length, 1].max) * weight)
        end
      end

      def add_to_column(index, totals, part)
        length = (@axis.column(index) & @covered).length.nonzero? || @axis.step
        totals.times.each { |state, nanos| series(state)[index] = series(state)[index].to_f + (part * nanos / length) }
        series(RSS)[index] = [series(RSS)[index], totals.rss].compact.max
      end
    end
    private_constant :Activity
  end
end
