# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# A heap snapshot beside a full GC and ObjectSpace.dump_all. Each heap is in a process of its own, and the largest
# takes 2 GB. ONLY picks heaps.
require "objspace"
require "profiler"
require_relative "support/bench"
require_relative "support/shop"

Entry = Struct.new(:name, :tags)

# One of a list.
class Link
  def initialize(rest) = @rest = rest
end

def records(count) = Array.new(count / 3) { |index| Entry.new(index.to_s, [index]) }

HEAPS = {
  "a booted Rails app" => -> { Bench::Shop.boot && Bench::Shop.browse(30) },
  "2 million records" => -> { records(2_000_000) },
  "20 million records" => -> { records(20_000_000) },
  "2 million in a list" => -> { 2_000_000.times.inject(nil) { |rest, _| Link.new(rest) } },
  "2 million in one Array" => -> { Array.new(2_000_000) { Object.new } }
}.freeze

# Writing 5 to clear_refs resets the peak.
def with_peak
  File.write("/proc/self/clear_refs", "5")
  before = Bench.rss
  [yield, Bench.peak_rss - before]
end

def size_of(profile) = ObjectSpace.memsize_of(Profiler.const_get(:Tables).of(profile))

def measure(heap)
  Profiler.heap_snapshot
  Object.const_set(:HEAP, heap.call)
  GC.start
  snapshot, bytes = with_peak { Profiler.heap_snapshot }
  objects = snapshot.total(:retained_objects)
  { objects:, peak: bytes.fdiv(objects), scratch: (bytes - size_of(snapshot)).fdiv(objects),
    **times(objects < 5_000_000) }
end

def times(dump)
  pauses = []
  variants = { gc: -> { GC.start }, snapshot: -> { pauses << Profiler.heap_snapshot.stats[:pause_ns] } }
  variants[:dump] = -> { File.open(File::NULL, "w") { |output| ObjectSpace.dump_all(output:) } } if dump
  Bench.interleave(variants, rounds: Bench.rounds(3), warmup: 0).merge(pause: pauses.sort[pauses.size / 2] / 1e6)
end

Bench.table("Heap snapshots") do |table|
  HEAPS.each do |name, heap|
    next unless Bench.chosen?(name)

    found = Bench.forked { measure(heap) }
    table.row "#{name}: objects", found[:objects]
    table.row "#{name}: pause", found[:pause], unit: "ms"
    table.row "#{name}: pause an object", found[:pause] * 1e6 / found[:objects], unit: "ns"
    table.row "#{name}: snapshot over a full GC", found[:snapshot] / found[:gc], unit: "x", at_most: 5
    table.row "#{name}: dump_all over a full GC", found[:dump] / found[:gc], unit: "x" if found[:dump]
    table.row "#{name}: peak memory an object", found[:peak], unit: "B"
    table.row "#{name}: the same, less the profile", found[:scratch], unit: "B", at_most: 32
  end
end
