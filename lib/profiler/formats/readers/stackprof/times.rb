# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      class Stackprof
        # How long stackprof's samples lasted, in nanoseconds. It holds one sample at a time, and misses every tick
        # until Ruby lets it record that one, as after a long C call. So samples times the interval can be far short.
        class Times
          include Checks

          # A CPU timer fires no faster than the kernel's tick, which at 300, 250 or 100 Hz is one of these.
          KERNEL_TICKS = [3_333_333, 4_000_000, 10_000_000].freeze

          # On a busy machine some ticks are never delivered, so fewer are missed than a hold has room for.
          SLACK = 1.25

          # The time between ticks, and the time that belongs to no sample.
          attr_reader :tick, :missed

          # `main` is whether the main thread was the one profiled.
          def initialize(data, samples, interval, main:)
            @wall = data["mode"] == "wall"
            @interval = interval
            @deltas = nanoseconds(data["raw_timestamp_deltas"], samples) if data["raw"]
            @stamps = nanoseconds(data["raw_sample_timestamps"], samples)
            @tick = (kernel_tick unless @wall) || interval
            ticks = tick_count(data, samples, main)
            @lengths = lengths(ticks - samples)
            @missed = unplaced(ticks * tick, @lengths&.sum || (samples * tick))
            @taken = 0
          end

          # The length of the next so many samples.
          def take(samples) = @lengths&.slice((@taken += samples) - samples, samples)&.sum || (samples * tick)

          # Ticks that were missed after the last timestamp came while the last sample was held. Returns their time.
          def take_tail = in_order? && @stamps ? missed.tap { @missed = 0 } : 0

          # Whether the samples lie end to end on the clock.
          def in_order? = @wall && !@lengths.nil?

          def warnings
            [("stackprof missed ticks whose stacks it does not know: their time is #{MISSED}" if missed.positive?),
             (coarse_timer unless @wall)]
          end

          private

          def format_name = "stackprof's"

          # A wall tick reaches the main thread first, and is counted again when it is passed on to another.
          def tick_count(data, samples, main)
            ticks = samples + count(data["missed_samples"] || 0)
            @wall && !main ? [ticks / 2, samples].max : ticks
          end

          # From microseconds. Nil unless there is one for each sample.
          def nanoseconds(values, samples)
            return unless samples.positive? && list(values || []).size == samples

            values.map { |value| (number(value) * 1000).round }
          end

          # A few ticks are lost to any timer, and are not worth a frame.
          def unplaced(whole, placed) = (whole - placed) * 50 > whole && whole - placed > tick ? whole - placed : 0

          # A delta is wall time, so in CPU mode a sample is one tick and those missed while it was held.
          def lengths(missed)
            deltas = @deltas&.map { |delta| [delta, 0].max } or return
            holds = holds(deltas, missed)
            return deltas.zip(holds).map { |delta, held| delta + held.to_i } if @wall

            holds.map do |held|
              ticks = ((held + (tick / 2)) / [tick, 1].max).clamp(0, missed)
              missed -= ticks
              (1 + ticks) * tick
            end
          end

          # How long each sample was held. A file of several runs, as StackProf::Middleware writes, has gaps between
          # them that look the same. No ticks were missed in those, so the timestamps are then not used.
          def holds(deltas, missed)
            gaps = @stamps&.then { |stamps| gaps(stamps, deltas) }
            return gaps if gaps && gaps.sum { |gap| gap / [tick, 1].max } <= (missed * SLACK) + 2

            @stamps = nil
            deltas.map { 0 }
          end

          # A sample's delta runs from when the one before was recorded to when it was taken itself, which leaves a
          # gap after the one before. Samples of GC have made-up deltas, so this follows the clock.
          def gaps(stamps, deltas)
            clock = stamps.fetch(0) - deltas.fetch(0)
            deltas.each_with_index.map do |delta, index|
              clock += delta
              recorded = stamps[index + 1]&.-(deltas.fetch(index + 1)) || clock
              [recorded - clock, 0].max.tap { |gap| clock += gap }
            end
          end

          # The one that the lower quartile and the median of the deltas agree on, if it is longer than the interval.
          def kernel_tick
            sorted = @deltas.to_a.sort
            return if sorted.size < 8

            middle = [sorted.fetch(sorted.size / 4), sorted.fetch(sorted.size / 2)]
            KERNEL_TICKS.find { |tick| tick > @interval && middle.all? { |delta| (delta - tick).abs * 12 < tick } }
          end

          def coarse_timer
            asked = "#{@interval / 1000} us"
            if tick != @interval
              "stackprof's CPU timer fired every #{tick / 1000} us, not #{asked}, so a sample counts as that"
            elsif !@deltas && @interval < KERNEL_TICKS.fetch(1)
              "a sample counts as #{asked}, but stackprof's CPU timer fires no faster than the kernel's tick, " \
                "which is often 4000 us, so the true CPU time may be more"
            end
          end
        end
      end
    end
  end
end
