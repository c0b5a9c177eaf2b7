# frozen_string_literal: true

module Profiler
  class Middleware
    # How long a request waited between the proxy that set its X-Request-Start and the app.
    module QueueTime
      STAMP = /\A\s*(?:t=)?(\d{10,19}(?:\.\d{1,9})?)(?![\d.])/
      # Nanoseconds in each unit that proxies use. Only one gives a time near the present.
      UNITS = [1_000_000_000, 1_000_000, 1000, 1].freeze
      # More than an hour is a wrong clock, or a client's own header.
      LONGEST = 3600 * 1_000_000_000

      # In nanoseconds, or nil. The time that Puma waited for a slow client's body is not the queue's.
      def self.of(env, now)
        stamp = env["HTTP_X_REQUEST_START"].to_s.b[STAMP, 1] or return
        wait = UNITS.map { |unit| (now.to_r * 1_000_000_000) - (stamp.to_r * unit) }.find { |time| time.abs < LONGEST }
        [(wait - (env["puma.request_body_wait"].to_f * 1e6)).round, 0].max if wait
      end
    end
  end
end
