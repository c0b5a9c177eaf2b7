# frozen_string_literal: true

require "profiler"
require "tmpdir"
require_relative "bench"

# The profilers under comparison, and the way they are compared.
module Bench
  # A profiler, in wall mode at 1 ms and otherwise as it comes. `stop` returns the samples that it took.
  Tool = Struct.new(:name, :library, :start, :stop) do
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

    def self.floors
      { "the timer alone" => false, "a bare rb_profile_frames" => true }.map do |name, walks|
        new(name, Bench.floor, -> { Floor.start(walks) }, -> { Floor.stop })
      end
    end

    # The process's CPU time for the work under this tool, over that without it, and the samples a second. Each tool
    # gets a process of its own, in which short runs with and without it take turns.
    def compare(work, rounds:, baseline: nil)
      Bench.forked do
        require library
        plain = -> { baseline ? baseline.timed(work) : { time: Bench.cpu(&work) } }
        off, on = Bench.interleave({ off: plain, on: -> { timed(work) } }, rounds:, measure: :result).values
        { ratio: on[:time] / off[:time], time: on[:time], rate: on[:samples] / on[:time] }
      end
    end

    def timed(work)
      start.call
      time = Bench.cpu(&work)
      samples = stop.call
      raise "#{name} took no samples" if samples&.zero?

      { time:, samples: samples.to_i }
    end
  end

  class << self
    # The block's value, worked out in a child process.
    def forked
      IO.popen("-", binmode: true) do |child|
        next Marshal.load(child.read) if child # rubocop:disable Security/MarshalLoad

        $stdout.write(Marshal.dump(yield))
        $stdout.flush
      rescue StandardError => e
        child ? raise : warn(e.full_message)
      end
    end

    # Builds floor.c, and returns what to require.
    def floor
      @floor ||= File.expand_path("../../tmp/floor-#{RUBY_VERSION}/floor.so", __dir__).tap do |library|
        extension = File.expand_path("../../ext/profiler", __dir__)
        includes = [extension, *RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")].map { "-I#{_1}" }
        sources = ["#{__dir__}/floor.c", *Dir.glob("#{extension}/os/{clock,metronome,perf,ticks}.c")]
        FileUtils.mkdir_p(File.dirname(library))
        flags = %w[-O2 -shared -fPIC -fvisibility=hidden -D_GNU_SOURCE]
        system("cc", *flags, *includes, *sources, "-o", library, exception: true)
      end
    end

    # The comma-separated parts of a benchmark that ONLY names, or all of them.
    def chosen?(name) = ENV.fetch("ONLY", "").then { |only| only.empty? || only.split(",").any? { name.include?(_1) } }
    def rounds(default) = Integer(ENV.fetch("ROUNDS", default))
  end
end
