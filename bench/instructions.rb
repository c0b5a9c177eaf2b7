# frozen_string_literal: true

# gems: stackprof vernier
#
# Instructions for one of each small operation, counted by Callgrind. Unlike a time, a count is the same on a busy
# machine, so it shows a change of a point or two. It leaves out the kernel's work, and what a cache miss costs.
require_relative "support/tools"
require_relative "support/workloads"

W = Bench::Workloads
CALLS = 2000
NO_TICKS = { interval: 1_000_000 }.freeze

def request
  app = Profiler::Middleware.new(->(_env) { [200, {}, []] })
  env = { "action_dispatch.request.path_parameters" => { controller: "posts", action: "index" } }
  yield -> { app.call(env) }
end

def stackprof_sample
  require "stackprof"
  StackProf.run(mode: :custom, raw: true) { yield -> { StackProf.sample } }
end

def vernier_sample
  require "vernier"
  collector = Vernier::Collector.new(:custom).tap(&:start)
  yield -> { collector.sample }
  collector.stop
end

def recording(operation, **options) = Profiler.run(**NO_TICKS, **options) { yield operation }

# Each is given a block, and calls it with the operation once all is set up.
OPERATIONS = {
  "an empty lambda" => ->(&count) { count.call(-> {}) },
  "with_labels" => ->(&count) { count.call(-> { Profiler.with_labels(job: "Invoice") { nil } }) },
  "a request that is not profiled" => method(:request),
  "start plus stop" => ->(&count) { count.call(-> { Profiler.run(**NO_TICKS) { nil } }) },
  "an event" => ->(&count) { recording(-> { Profiler.event(:search, "products") { nil } }, events: true, &count) },
  "a sample: profiler" => ->(&count) { recording(Profiler.const_get(:Sampler).method(:tick), &count) },
  "a sample: stackprof" => method(:stackprof_sample),
  "a sample: vernier" => method(:vernier_sample)
}.select { |name, _| Bench.chosen?(name) }.freeze

# Callgrind ends one file and begins the next at each getppid.
def count_here
  OPERATIONS.each_value do |prepare|
    prepare.call do |operation|
      W.descend(150) { 2.times { Process.ppid && CALLS.times { operation.call } } }
      Process.ppid
    end
  end
end

# A forced tick first waits out the sampler's throttle, which is not counted. The signal handler is.
CALLGRIND = %w[valgrind --quiet --tool=callgrind --dump-before=getppid --toggle-collect=signal_handler_tick_now
               --collect-atstart=yes].freeze

def count_in_child
  Dir.mktmpdir("profiler-bench") do |folder|
    system(*CALLGRIND, "--callgrind-out-file=#{folder}/part", RbConfig.ruby, __FILE__, "count", exception: true)
    (1..OPERATIONS.size).map { |index| Integer(File.read("#{folder}/part.#{3 * index}")[/^totals: (\d+)/, 1]) }
  end
end

if ARGV == ["count"]
  count_here
else
  Bench.table("Instructions at depth 150") do |table|
    OPERATIONS.keys.zip(count_in_child) { |name, total| table.row name, total / CALLS }
  end
end
