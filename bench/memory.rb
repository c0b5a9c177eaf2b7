# frozen_string_literal: true

# gems: stackprof vernier
#
# The truth and the cost of allocation and heap profiles.
require "objspace"
require_relative "support/tools"
require_relative "support/workloads"
require_relative "../test/support/pprof"

MAKERS = [-> { Object.new }, -> { "x" * 200 }, -> { "y" * 3000 }, -> { Array.new(50) },
          -> { (1..12).to_h { [_1, 1] } }].freeze

def mixed(count) = count.times { |index| MAKERS[index % MAKERS.size].call }
def error(found, truth) = (found - truth).abs * 100.0 / truth

def count_error
  truth = nil
  profile = Profiler.run(allocations: true) do
    before = GC.stat(:total_allocated_objects)
    mixed(1_000_000)
    truth = GC.stat(:total_allocated_objects) - before
  end
  error(Pprof.new(profile.to_pprof).total(:alloc_objects), truth)
end

def byte_error
  truth = [Object.new, Array.new(50), Array.new(400)].sum { |object| ObjectSpace.memsize_of(object) }
  profile = Profiler.run(allocations: true) { 2_000_000.times { Object.new && Array.new(50) && Array.new(400) } }
  error(Pprof.new(profile.to_pprof).total(:alloc_space), truth * 2_000_000)
end

# Growth in RSS while ten million objects are made and kept, and the objects that the profile found.
def hoard(**options)
  Bench.forked do
    before = Bench.rss
    Profiler.start(**options)
    kept = Array.new(10_000_000) { Object.new }
    found = Pprof.new(Profiler.stop.to_pprof)
    [(Bench.peak_rss - before).fdiv(1 << 20), options.empty? ? kept.size : found.total(:inuse_objects)]
  end
end

Tool = Bench::Tool
HOOK = Tool.new("an empty hook", Bench.floor, -> { Floor.hook_allocations(true) }, -> { Floor.hook_allocations(false) })
SAME_RATE = [
  Tool.ours("profiler", allocations: 200, mode: :cpu, interval: 1_000_000),
  Tool.new("stackprof", "stackprof", -> { StackProf.start(mode: :object, interval: 200, raw: true) },
           -> { StackProf.stop && StackProf.results[:samples] }),
  Tool.new("vernier", "vernier", -> { Vernier.start_profile(interval: 100_000, allocation_interval: 200) },
           -> { Vernier.stop_profile.main_thread[:allocations][:samples].size })
].freeze

def counting_allocations(tool)
  tool.dup.tap { |copy| copy.stop = -> { Profiler.stop.stats[:allocation_samples] } if tool.library == "profiler" }
end

Bench.table("Allocations and the live heap") do |table|
  require Bench.floor
  table.row "objects, against GC.stat", Bench::Series.new(Array.new(5) { count_error }), unit: "% off", at_most: 3
  table.row "bytes, against memsize_of", Bench::Series.new(Array.new(5) { byte_error }), unit: "% off", at_most: 10

  count = Bench::Workloads.count_for(0.05, 1) { |times| times.times { mixed(500) } }
  work = -> { Bench::Workloads.descend(50) { count.times { mixed(500) } } }
  rounds = Bench.rounds(31)
  table.row "an empty hook, over none", HOOK.compare(work, rounds:)[:ratio], unit: "x"
  { "with time sampled every 1 ms" => {}, "alone" => { mode: :cpu, interval: 1_000_000 } }.each do |name, options|
    tool = counting_allocations(Tool.ours(allocations: true, heap: true, **options))
    table.row "allocations and heap #{name}, over an empty hook", tool.compare(work, rounds:, baseline: HOOK)[:ratio],
              unit: "x", at_most: 1.03
  end
  SAME_RATE.select { |tool| table.peer(tool.library) }.each do |tool|
    table.row "1 object in 200, over an empty hook: #{tool.name}",
              counting_allocations(tool).compare(work, rounds:, baseline: HOOK)[:ratio], unit: "x"
  end

  plain, = hoard
  { "true" => true, "10" => 10 }.each do |name, allocations|
    growth, found = hoard(allocations:, heap: true)
    table.row "10 million live objects, allocations: #{name}: extra RSS", growth - plain, unit: "MiB", at_most: 64
    table.row "10 million live objects, allocations: #{name}: count", error(found, 10_000_000), unit: "% off"
  end
end
