# frozen_string_literal: true

# gems: stackprof vernier
#
# The truth and the cost of allocation and heap profiles.
require "objspace"
require_relative "support/contest"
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

def sampling_allocations(name, **options)
  Tool.new(name, "profiler", -> { Profiler.start(**options) }, -> { Profiler.stop.stats[:allocation_samples] })
end

HOOK = Tool.new("an empty hook", Bench.floor, -> { Floor.hook_allocations(true) }, -> { Floor.hook_allocations(false) })
# A turn is far too short for the live heap to thin out, so it gets a rate. heap_margins.rb has its dense start.
SPARSE = [
  sampling_allocations("allocations, with time sampled every 1 ms", allocations: true),
  sampling_allocations("allocations alone", allocations: true, mode: :cpu, interval: 1_000_000),
  sampling_allocations("heap alone, 1 object in 5000", allocations: 5000, heap: true, mode: :cpu, interval: 1_000_000)
].freeze
SAME_RATE = [
  sampling_allocations("profiler", allocations: 200, mode: :cpu, interval: 1_000_000),
  Tool.new("stackprof", "stackprof", -> { StackProf.start(mode: :object, interval: 200, raw: true) },
           -> { StackProf.stop && StackProf.results[:samples] }),
  Tool.new("vernier", "vernier", -> { Vernier.start_profile(interval: 100_000, allocation_interval: 200) },
           -> { Vernier.stop_profile.main_thread[:allocations][:samples].size })
].freeze

def allocating_work
  count = Bench::Workloads.count_for(0.025, 1) { |times| times.times { mixed(500) } }
  -> { Bench::Workloads.descend(50) { count.times { mixed(500) } } }
end

def costs(table)
  work = allocating_work
  same_rate = SAME_RATE.select { |tool| table.peer(tool.library) }
  contest = Bench::Contest.new([Tool.none, HOOK, *SPARSE, *same_rate], turns: Bench.rounds(16)) { work }
  over_hook = ->(tool) { contest.ratio(tool.name, over: HOOK.name) }
  table.row "an empty hook, over none", contest.ratio(HOOK.name), unit: "x"
  SPARSE.each { |tool| table.row "#{tool.name}, over an empty hook", over_hook[tool], unit: "x", at_most: 1.03 }
  same_rate.each { |tool| table.row "1 object in 200, over an empty hook: #{tool.name}", over_hook[tool], unit: "x" }
end

Bench.table("Allocations and the live heap") do |table|
  table.row "objects, against GC.stat", Bench::Series.new(Array.new(5) { count_error }), unit: "% off", at_most: 3
  table.row "bytes, against memsize_of", Bench::Series.new(Array.new(5) { byte_error }), unit: "% off", at_most: 10

  costs(table)
  next unless Bench.chosen?("live objects")

  plain, = hoard
  { "true" => true, "10" => 10 }.each do |name, allocations|
    growth, found = hoard(allocations:, heap: true)
    table.row "10 million live objects, allocations: #{name}: extra RSS", growth - plain, unit: "MiB", at_most: 64
    table.row "10 million live objects, allocations: #{name}: count", error(found, 10_000_000), unit: "% off"
  end
end
