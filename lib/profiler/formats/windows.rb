# frozen_string_literal: true

require_relative "../files/window_name"
require_relative "../options/time_span"

module Profiler
  # The continuous files of one folder, picked by their names. A name says only when a window ended. It began about
  # where its process's last one ended, however long ago, since a call that holds the GVL puts off the flush.
  class Windows
    # Nothing comes before a process's first file to say when it began. It is taken to be at most twice as long as
    # its others, or this long, or where no process has two files, as long as the next.
    LONGEST_FIRST = TimeSpan::MINUTE
    LONGEST_ALONE = 30 * TimeSpan::MINUTE

    attr_reader :names

    def initialize(names)
      @names = names.sort
      @chains = @names.group_by { |name| WindowName.pid(name) }.values
    end

    # By the names alone, so its start is a guess.
    def covered
      return if @names.empty?

      TimeSpan.new(WindowName.time(@names.fetch(0)) - (usual || 0), WindowName.time(@names.fetch(-1)))
    end

    # How many end inside the span.
    def count(span) = WindowName.index_after(@names, span.to) - WindowName.index_after(@names, span.from)

    # The usual length of a window, or nil if no process has two.
    def usual
      @usual ||= @chains.flat_map { |chain| gaps(chain.first(8)) }.sort.then { |gaps| gaps[gaps.size / 2] }
    end

    # Yields each name that may hold some of the span, and whether that is likely. The block returns the time that
    # the file does cover, or nil if it did not learn that.
    def each_in(span, &) = @chains.each { |chain| walk(chain, span, &) }

    private

    def gaps(chain) = chain.map { |name| WindowName.time(name) }.each_cons(2).map { |pair| pair[1] - pair[0] }

    def walk(chain, span)
      first = WindowName.index_after(chain, span.from)
      ended = first.zero? ? nil : span.from
      length = 0
      (first...chain.size).each do |at|
        time = WindowName.time(chain[at])
        # Two containers can have one pid. Then a window begins before the last one ended, and is as long.
        break if (ended ? [ended, time - length].min : time - longest_first(chain)) >= span.to

        covered = yield(chain[at], time - (usual || 0) < span.to)
        ended = covered&.to || time
        length = covered&.length || 0
      end
    end

    def longest_first(chain)
      period = gaps(chain.first(2)).first || usual
      period ? [2 * period, LONGEST_FIRST].max : LONGEST_ALONE
    end
  end
  private_constant :Windows
end
