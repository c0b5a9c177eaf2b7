# frozen_string_literal: true

require_relative "../runtime/log"
require_relative "../runtime/utf8"

module Profiler
  module Continuous
    # What Continuous.status reports. Every error passes through here, and leaves without credentials.
    class Status
      MAX_MESSAGE = 500

      def initialize(log, secrets = [])
        @log = log
        @secrets = Regexp.union(%r{(?<=://)[^/\s]+(?=@)}, *secrets.sort_by { |secret| -secret.size })
        @counts = { sent: 0, failed: 0, dropped: 0, samples: 0, dropped_samples: 0, cost_ns: 0, duration_ns: 0 }
        @last_error = nil
        @lock = Mutex.new
      end

      def add(key, amount = 1) = @lock.synchronize { @counts[key] += amount }

      def add_profile(stats)
        { samples: :samples, dropped_samples: :dropped, cost_ns: :cost_ns, duration_ns: :duration_ns }
          .each { |key, source| add(key, stats[source].to_s.to_i) }
        notice(:warning, stats[:warning].to_s) if stats[:warning]
      end

      # Logs a message once for each key.
      def notice(key, message) = @log.once(key, redact(message))

      def error(key, message)
        @last_error = redact(message).freeze
        notice(key, message)
      end

      # Counts what the block raises as one failed profile.
      def guard(action)
        yield
      rescue *Log::FAULTS => e
        error([action, e.class], "could not #{action}: #{e.message} (#{e.class})")
        add(:failed)
      end

      # Adds the CPU time that the block takes to our cost.
      def timed
        start = thread_cpu
        begin
          yield
        ensure
          add(:cost_ns, thread_cpu - start)
        end
      end

      # Takes no lock, so that a signal handler can ask.
      def to_h
        counts = @counts.dup
        duration = counts.delete(:duration_ns) || 0
        { **counts, cost: duration.zero? ? 0.0 : counts.fetch(:cost_ns).fdiv(duration), last_error: @last_error }
      end

      def inspect = "#<#{self.class} #{to_h}>"

      private

      def thread_cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)

      def redact(message)
        text = UTF8.scrub(message).gsub(@secrets, "[redacted]")
        text.gsub(/[[:cntrl:]]+/, " ").strip[0, MAX_MESSAGE].to_s
      end
    end
    private_constant :Status
  end
end
