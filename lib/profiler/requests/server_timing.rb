# frozen_string_literal: true

module Profiler
  class Middleware
    # The `server-timing` header of a request that asked for its profile.
    module ServerTiming
      class << self
        def add(headers, timed)
          times = split(timed.recording.totals, (Clock.now - timed.started) * 1e9).merge(events(timed))
          ours = times.map { |name, time| format("%<name>s;dur=%<ms>.2f", name:, ms: time / 1e6) }
          key = headers.each_key.find { |name| name.to_s.casecmp?("server-timing") } || "server-timing"
          headers[key] = [*headers[key], *ours].reject(&:empty?).join(", ")
        end

        private

        # These overlap the states, and each other. A kind that did not happen is left out.
        def events(timed)
          %i[sql view].filter_map do |kind|
            count, time = timed.recording.__send__(:event_totals, kind)
            [kind, time] if count&.positive?
          end.to_h
        end

        # Threads that work for the request overlap, so their sum can pass its clock. Work counts first, and then waits.
        def split(totals, elapsed)
          left = [elapsed, totals.values.sum].min.to_i
          gc, cpu, gvl_wait = %i[gc running gvl_wait].map do |state|
            totals.fetch(state).clamp(0, left).tap { |time| left -= time }
          end
          { cpu:, blocked: left, gvl_wait:, gc: }
        end
      end
    end
  end
end
