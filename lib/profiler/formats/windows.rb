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

    # `usual` is the usual length of a window, or nil if no process has two.
    attr_reader :names, :usual

    # `names` is not empty.
    def initialize(names)
      @names = names.sort
      @chains = @names.group_by { |name| WindowName.pid(name) }.values
      @usual = @chains.flat_map { |chain| gaps(chain.first(8)) }.sort.then { |gaps| gaps.at((gaps.size - 1) / 2) }
    end

    # By the names alone, so its start is a guess.
    def covered = TimeSpan.new(WindowName.time(@names.fetch(0)) - (usual || 0), WindowName.time(@names.fetch(-1)))

    def ending_in(span)
      @names[WindowName.index_after(@names, span.from)...WindowName.index_after(@names, span.to)].to_a
    end

    # Those that came a flush or more late and may hold some of the span, the longest first.
    def long(span)
      found = @chains.flat_map { |chain| late(chain, 0, chain.size - 1) }
      found.select { |_name, gap| span.overlap?(gap) }.sort_by { |_name, gap| -gap.length }.map(&:first)
    end

    # Yields each name that may hold some of the span, and whether that is likely. The block returns the time that
    # the file does cover, or nil if it did not learn that.
    def each_in(span, &) = @chains.each { |chain| walk(chain, span, &) }

    private

    def gaps(chain) = chain.map { |name| WindowName.time(name) }.each_cons(2).map { |pair| pair[1] - pair[0] }

    # Flushes keep to a schedule, so a run of them that took no longer than its count explains has no late one.
    def late(chain, first, last)
      gap = TimeSpan.new(WindowName.time(chain[first]), WindowName.time(chain[last]))
      return [] if first == last || gap.length < (last - first + 0.5) * usual.to_i
      return [[chain[last], gap]] if last == first + 1

      middle = (first + last) / 2
      late(chain, first, middle) + late(chain, middle, last)
    end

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
