# frozen_string_literal: true

require "profiler"
require "profiler/recording"
require "tmpdir"
require_relative "bench"

# The profilers under comparison.
module Bench
  # A profiler, in wall mode at 1 ms and otherwise as it comes. `stop` returns the samples that it took.
  Tool = Struct.new(:name, :library, :start, :stop) do
    def self.none = new("unprofiled", nil, -> {}, -> {})

    def self.ours(name = "profiler", **options)
      new(name, "profiler", -> { Profiler.start(**options) }, -> { Profiler.stop.stats[:samples] })
    end

    def self.peers
      [new("stackprof", "stackprof", -> { StackProf.start(mode: :wall, interval: 1000, raw: true) },
           -> { StackProf.stop && StackProf.results[:samples] }),
       new("vernier", "vernier", -> { Vernier.start_profile(mode: :wall, interval: 1000) },
           -> { Vernier.stop_profile.threads.each_value.sum { |thread| thread[:weights].sum } }),
       new("rperf", "rperf", -> { Rperf.start(mode: :wall, frequency: 1000, inherit: false) },
           -> { Rperf.stop[:sampling_count] })]
    end

    # The gem's timer on every thread, with a handler that is empty or only reads the stack.
    def self.floor(name, reads: false, cpu_timer: false, gvl_hooks: false)
      start = lambda do
        Floor.hook_gvl if gvl_hooks
        Floor.start(Thread.list.map(&:native_thread_id), reads, cpu_timer)
      end
      new(name, Bench.floor, start, -> { Floor.stop })
    end
  end

  class << self
    # Builds floor.c, and returns what to require.
    def floor
      @floor ||= File.expand_path("../../tmp/floor-#{RUBY_VERSION}/floor.so", __dir__).tap do |library|
        extension = File.expand_path("../../ext/profiler", __dir__)
        includes = [extension, *RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")].map { "-I#{_1}" }
        sources = ["#{__dir__}/floor.c", *Dir.glob("#{extension}/{core,os,os/linux}/*.c")]
        FileUtils.mkdir_p(File.dirname(library))
        flags = %w[-O2 -shared -fPIC -fvisibility=hidden -D_GNU_SOURCE -DHAVE_LINUX_PERF_EVENT_H]
        system("cc", *flags, *includes, *sources, "-o", library, exception: true)
      end
    end
  end
end
