# frozen_string_literal: true

require_relative "elapsed"
require_relative "memory_track"
require_relative "timeline_split"

module Profiler
  # Cuts a profile down to the part of its timeline that is inside a span.
  class Clipping
    def initialize(profile, covered, span)
      @profile = profile
      @tables = Tables.of(profile)
      @covered = covered
      @inside = covered & span
      @from, @to = [span.from, span.to].map { |nanos| (nanos / 1000) - (covered.from / 1000) }
      @untimed = false
    end

    def possible? = @tables.event_count.positive?

    # After #profile: whether it kept samples that are not on the timeline.
    def untimed? = @untimed

    def profile
      part = TimelineSplit.new(@tables).call(method(:pieces), shift: [@from, 0].max) do |which|
        {} if which != TimelineSplit::REST || (@untimed = rest_inside?)
      end
      @tables.comments.each { |text| part.add_comment(text) }
      part.set_times(@inside.from, @tables.duration_nanos * @inside.length / [@covered.length, 1].max)
      Profile.new(part, stats(part))
    end

    private

    def pieces(start, length, _event)
      from = [start, @from].max
      to = [start + length, @to].min
      from < to || (length.zero? && start >= @from && start < @to) ? [[:inside, from, to - from]] : []
    end

    # A timeline that ran out of room lacks only what came after its end.
    def rest_inside?
      return true if !@profile.stats[:timeline_dropped].to_s.to_i.positive? || @tables.column("alloc_objects")

      @to > (@last_start ||= @tables.events[1].max.to_i)
    end

    def stats(part)
      samples = part.column("samples")&.then { |column| part.row_values(column).sum }
      changes = { samples:, duration_ns: part.duration_nanos, elapsed_ns: @inside.length,
                  summed_ns: part.duration_nanos }
      MemoryTrack.clip(@profile, @inside).except(:queries).merge(changes.compact) # That count is of the whole.
    end
  end
  private_constant :Clipping
end
