# frozen_string_literal: true

module Profiler
  # For deadlines and durations.
  module Clock
    # In seconds.
    def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  end
  private_constant :Clock
end
