# frozen_string_literal: true

module Profiler
  class Middleware
    # The `server-timing` header of a request that asked for its profile.
    module ServerTiming
      class << self
        # `totals` are a recording's, and `seconds` is how long the request has taken.
        def add(headers, totals, seconds)
          ours = split(totals, seconds * 1e9).map { |name, ns| format("%<name>s;dur=%<ms>.2f", name:, ms: ns / 1e6) }
          key = headers.each_key.find { |name| name.to_s.casecmp?("server-timing") } || "server-timing"
          headers[key] = [*headers[key], *ours].reject(&:empty?).join(", ")
        end

        private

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
