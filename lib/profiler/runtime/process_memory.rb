# frozen_string_literal: true

module Profiler
  # The size of the process at both ends of a profile. In detail, that comes with the sizes of its parts.
  class ProcessMemory
    # All are bytes. `slots` are those that hold objects, and `owned` is what the objects have from malloc.
    FIELDS = %i[rss heap rss_files slots owned malloc_used malloc_free].freeze
    START = FIELDS.map { |field| :"#{field}_start" }.freeze
    FINISH = FIELDS.map { |field| :"#{field}_end" }.freeze

    # Nil for a recording of one request's time, which should cost as little as it can.
    def self.for(options)
      whole = options[:threads] == :all
      detailed = whole && options[:heap]
      GC.start if detailed # Garbage would count as objects. The live heap runs one at the other end.
      new(detailed:) if whole || options[:allocations] || options[:heap]
    end

    def initialize(detailed:)
      @detailed = detailed
      @start = @end = read(detailed)
    end

    # The details take a pause, as a full GC does, and the flushes of our own threads must not cause one.
    def measure(last: true)
      @end = read(@detailed && (last || !Sampler.current_thread_ignored?))
    end

    # The next profile starts where the last one ended.
    def restart
      @start = @end
    end

    def stats
      found = { allocator: @allocator } # : Hash[Symbol, untyped]
      @start.each_with_index { |bytes, at| found[START[at]] = bytes }
      @end.each_with_index { |bytes, at| found[FINISH[at]] = bytes }
      found.compact
    end

    private

    def read(detailed)
      objects = detailed && Sampler.object_bytes
      return Sampler.process_bytes.take(2) unless objects

      @allocator, *malloc = Sampler.malloc_bytes
      [*Sampler.process_bytes, *objects, *malloc]
    end
  end
  private_constant :ProcessMemory
end
