# frozen_string_literal: true

require_relative "../options/time_span"

module Profiler
  # How long a profile took by the clock. A merged file's duration is the sum of its sources', as pprof has it, so its
  # stats carry the span from the earliest start to the latest end.
  module Elapsed
    # `summed_ns` is the duration that the span belongs to. Another program that merges the file again changes the
    # duration and keeps the stats, which shows that the span is out of date.
    KEYS = %i[elapsed_ns summed_ns].freeze
    # The ends of the span that a profile was chosen by, if it was.
    ASKED = %i[since_ns until_ns].freeze

    class << self
      # Nanoseconds, or nil where durations were added up and nothing tells the span.
      def of(profile)
        tables = Tables.of(profile)
        elapsed, summed, recorded = profile.stats.values_at(*KEYS, :duration_ns)
        return elapsed if elapsed.is_a?(Integer) && summed == tables.duration_nanos

        recorded == tables.duration_nanos && processes(tables.labels) > 1 ? timeline(tables) : tables.duration_nanos
      end

      # The TimeSpan that it covers, or nil if it does not say when it began.
      def span(profile)
        tables = Tables.of(profile)
        start = tables.time_nanos
        return unless start.positive?

        TimeSpan.new(start, start + ((of(profile) || tables.duration_nanos).nonzero? || timeline(tables) || 0))
      end

      def asked(profile)
        from, to = profile.stats.values_at(*ASKED)
        TimeSpan.new(from, to) if from.is_a?(Integer) && to.is_a?(Integer)
      end

      # The stats of `target`, which these were merged into. None where no file says when it began.
      def stats(profiles, target)
        dated = profiles.reject { |profile| Tables.of(profile).time_nanos.zero? }
        ends = dated.filter_map { |profile| of(profile)&.+(Tables.of(profile).time_nanos) }
        return {} if dated.empty? || ends.size < dated.size

        { elapsed_ns: ends.max.to_i - target.time_nanos, summed_ns: target.duration_nanos }
      end

      def processes(label_sets) = label_sets.filter_map { |set| set["pid"] }.uniq.size

      private

      def timeline(tables)
        _rows, starts, lengths = tables.events
        starts.each_index.map { |event| starts[event] + lengths[event] }.max&.*(1000)
      end
    end
  end
  private_constant :Elapsed
end
