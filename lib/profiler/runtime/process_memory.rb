# frozen_string_literal: true

module Profiler
  # The size of the process and of Ruby's heap at both ends of a profile. Growth in the first alone is in memory
  # that objects own, or in C.
  class ProcessMemory
    def initialize
      @start = @end = measure
    end

    def stats
      @end = measure
      { rss_start: @start[0], rss_end: @end[0], heap_start: @start[1], heap_end: @end[1] }
    end

    # The next profile starts where the last one ended.
    def restart
      @start = @end
    end

    private

    def measure = [Sampler.resident_bytes, heap_bytes]
    # Another collector than Ruby's own has no pages.
    def heap_bytes = GC.stat[:heap_allocated_pages]&.then { |pages| pages * GC::INTERNAL_CONSTANTS[:HEAP_PAGE_SIZE] }
  end
  private_constant :ProcessMemory
end
