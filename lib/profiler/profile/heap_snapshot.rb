# frozen_string_literal: true

require_relative "../profile"
require_relative "../runtime/clock"
require_relative "../runtime/process_memory"
require_relative "../runtime/support"

module Profiler
  # Makes the Profile of Profiler.heap_snapshot.
  module HeapSnapshot
    def self.take
      Support.prepare_walk
      started = Clock.now
      memory = ProcessMemory.new(detailed: true).stats.except(*ProcessMemory::START)
      weighing = ((Clock.now - started) * 1e9).round # No other thread ran during that either.
      tables, walking = Sampler::Heap.snapshot
      Profile.new(tables, { pid: Process.pid, ruby: RUBY_VERSION, pause_ns: weighing + walking, **memory })
    end
  end
  private_constant :HeapSnapshot
end
