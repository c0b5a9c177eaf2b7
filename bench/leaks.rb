# frozen_string_literal: true

# What 50,000 starts and stops leave behind, and how far a process grows past max_memory.
require "profiler"
require_relative "support/bench"

MIB = 1024.0 * 1024
STARTS = Integer(ENV.fetch("STARTS", 50_000))
VARIANTS = [{}, { ticks: :cpu }, { ticks: :monotonic }, { threads: :current },
            { timeline: true, allocations: 10 }].freeze

def held
  sleep 0.05 # the sampler's own threads end by themselves
  GC.start
  { descriptors: Dir.children("/proc/self/fd").size, timers: File.read("/proc/self/timers").scan(/^ID/).size,
    threads: Dir.children("/proc/self/task").size, mappings: File.foreach("/proc/self/maps").count, rss: Bench.rss }
end

# The full collection and the symbols make the last kind a thousand times slower than the rest.
def cycle(count)
  count.times do |index|
    options = (index % 5000).zero? ? { heap: true, native: true } : VARIANTS[index % VARIANTS.size]
    Profiler.run(interval: 100, **options) { Profiler.with_labels(index:) { Array.new(50) { +"x" } } }
  end
end

def left(path)
  return Object.new if path.zero?

  path.odd? ? left(path >> 1) : right(path >> 1)
end

def right(path) = left(path)

ENDLESS = {
  "stacks" => [200_000, ->(_) { left(Random.rand(1 << 40)) }],
  "labels" => [600_000, ->(index) { Profiler.with_labels(id: index.to_s) { Object.new } }],
  "evaluated methods" => [60_000, ->(_) { Class.new { class_eval("def go = Object.new", __FILE__, __LINE__) }.new.go }],
  "classes" => [100_000, ->(_) { Class.new { def go = Object.new }.new.go }],
  "structs" => [60_000, ->(_) { Struct.new(:a, :b).new(1, 2).to_a }]
}.freeze

# In a process of its own. Every allocation is sampled, so that the limit is reached at once.
def growth(rounds, work, **options)
  IO.popen("-") do |child|
    next Float(child.read) if child

    before = held[:rss]
    Profiler.start(interval: 100, allocations: 1, **options) if options.any?
    rounds.times(&work)
    $stdout.syswrite((held[:rss] - before) / MIB)
    exit!
  end
end

Bench.table("Growth of RSS with max_memory: 16 MiB, less that of an unprofiled run") do |table|
  ENDLESS.each do |name, (rounds, work)|
    extra = growth(rounds, work, max_memory: 16 << 20) - growth(rounds, work)
    table.row "endless #{name}", extra, unit: "MiB", at_most: 16
  end
end

Bench.table("Left after #{STARTS} starts and stops, beside two waking threads") do |table|
  2.times { Thread.new { loop { sleep 0.001 } } }
  cycle(5001)
  before = held
  cycle(STARTS)
  after = held
  %i[descriptors timers threads].each { |name| table.row name.to_s, after[name] - before[name], at_most: 0 }
  table.row "mappings", after[:mappings] - before[:mappings]
  table.row "RSS", (after[:rss] - before[:rss]) / MIB, unit: "MiB", at_most: 2
end
