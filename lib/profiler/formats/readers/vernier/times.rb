# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      class Vernier
        # How long each of vernier's samples lasted, in nanoseconds. The file gives 1 ms as its interval whatever it
        # was, so a sample lasts until the thread's next one. Its weight counts the ticks that saw the same stack.
        class Times
          include Checks

          DEFAULT_INTERVAL = 500_000

          # One thread's samples, which must be asked for in order.
          class Clock
            def initialize(bounds, pauses)
              @bounds = bounds
              @pauses = pauses
            end

            # Yields the start and length of each part of a sample, and whether it is a GC pause. Vernier takes no
            # sample during one, and marks it on all threads, so it belongs to the thread that was running.
            def each_part(index, running:)
              start = @bounds.fetch(index)
              finish = @bounds.fetch(index + 1)
              while start < finish
                @pauses.shift while @pauses.any? && @pauses.fetch(0).last <= start
                from, to = (@pauses.first if running) || [finish, finish]
                stop = [from <= start ? to : from, finish].min
                yield start, stop - start, from <= start
                start = stop
              end
            end
          end

          attr_reader :interval

          def initialize(threads)
            @starts = {}
            @starts.compare_by_identity
            threads.each { |thread| @starts[thread] = starts(thread) }
            @origin = @starts.values.filter_map(&:first).min || 0
            ticks = threads.flat_map { |thread| ticks(thread) }.sort
            tick = ticks[ticks.size / 2] || threads.filter_map { |thread| marked_tick(thread) }.max
            @interval = (tick || DEFAULT_INTERVAL).clamp(1, Importer::MAX_VALUE)
          end

          def of(thread) = Clock.new([*@starts.fetch(thread), finish(thread)].map { _1 - @origin }, pauses(thread))
          def duration = (@starts.keys.map { |thread| finish(thread) }.max || @origin) - @origin

          private

          def format_name = "vernier's JSON"
          def nanoseconds(milliseconds) = (number(milliseconds) * 1_000_000).round
          def weight(thread, index) = amount(list(thread["samples"]["weight"] || [])[index] || 1).round

          def starts(thread)
            stacks = list(table(thread["samples"])["stack"])
            times = list(thread["samples"]["time"])
            damaged("#{stacks.size} times", times.size) unless times.size == stacks.size
            times.map { |time| nanoseconds(time) }.tap do |starts|
              raise FormatError, "it is vernier's JSON, but its samples are out of order" unless starts == starts.sort
            end
          end

          def ticks(thread)
            starts = @starts.fetch(thread)
            (1...starts.size).map { |index| (starts[index] - starts[index - 1]) / [weight(thread, index - 1), 1].max }
          end

          # A thread that only slept has one sample, and only the marker of that sleep says how long it was.
          def marked_tick(thread)
            start = @starts.fetch(thread).last or return
            finish = list(table(thread["markers"] || {})["endTime"] || []).compact.map { nanoseconds(_1) }.max
            (finish - start) / [weight(thread, -1), 1].max if finish && finish > start
          end

          def finish(thread)
            last = @starts.fetch(thread).last
            last ? last + (weight(thread, -1) * interval) : @origin
          end

          def pauses(thread)
            data, starts, ends = table(thread["markers"] || {}).values_at("data", "startTime", "endTime")
            list(data || []).each_with_index.filter_map do |marker, index|
              next unless marker.is_a?(Hash) && marker["type"] == "GC_PAUSE"

              from = nanoseconds(list(starts)[index])
              [from - @origin, nanoseconds(list(ends)[index]) - @origin] # : [Integer, Integer]
            end.sort
          end
        end
      end
    end
  end
end
