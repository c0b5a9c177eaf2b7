# frozen_string_literal: true

# How close the live heap comes to a known leak in five seconds, how often a margin covers the truth, and what the
# dense start and the split of RSS cost. ROUNDS is the count of five-second runs.
require "objspace"
require "profiler"
require_relative "support/bench"
require_relative "support/workloads"

# A job that makes garbage deep in a stack, and keeps one object in about a hundred.
class LeakingJob
  attr_reader :kept

  def initialize(seed)
    @random = Random.new(seed)
    @kept = []
  end

  def perform = Bench::Workloads.descend(60) { 5.times { churn && leak } }
  def truth = kept.sum { |text| ObjectSpace.memsize_of(text) }

  private

  def churn = Array.new(@random.rand(20..40)) { |index| { id: index, name: "row #{index}" }.inspect }
  def leak = 3.times { kept << text(@random.rand(50..600)) }
  def text(size) = "x" * size
end

# The error and the margin of the leak's size, each as a percentage of the truth. The block runs the job.
def estimate(seed, **options)
  Bench.forked do
    job = LeakingJob.new(seed)
    profile = Profiler.run(heap: true, **options) { yield job }
    found = profile.report(type: :inuse_space, focus: "LeakingJob#text")
    [(found["total"] - job.truth).abs, found["margin"].to_i].map { |bytes| 100.0 * bytes / job.truth }
  end
end

def five_seconds(job)
  deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 5
  job.perform while Process.clock_gettime(Process::CLOCK_MONOTONIC) < deadline
end

def job_cpu(**options)
  Bench.forked do
    job = LeakingJob.new(1)
    Profiler.start(**options)
    Bench.cpu { 2000.times { job.perform } }
  end
end

Bench.table("The live heap's estimates") do |table|
  errors, margins = Array.new(Bench.rounds(5)) { |seed| estimate(seed) { |job| five_seconds(job) } }.transpose
  table.row "a five-second run: the worst error", errors.max, unit: "%", at_most: 5
  table.row "a five-second run: its margin", Bench::Series.new(margins), unit: "%"

  { "the adaptive rate" => true, "about 60 samples" => 10, "about 6 samples" => 100 }.each do |name, allocations|
    runs = Array.new(Bench.rounds(5) * 12) { |seed| estimate(seed, allocations:) { |job| 40.times { job.perform } } }
    missed = runs.count { |error, margin| error > margin }
    table.row "margins that miss the truth, of #{runs.size}: #{name}", 100.0 * missed / runs.size, unit: "%"
  end

  cpu = Bench.interleave({ sparse: -> { job_cpu(allocations: true) }, dense: -> { job_cpu(heap: true) } },
                         rounds: Bench.rounds(3), warmup: 0, measure: :result)
  table.row "CPU in the dense start, over allocations: true", cpu[:dense] / cpu[:sparse], unit: "x"

  sampler = Profiler.const_get(:Sampler)
  kept = Array.new(400_000) { |index| [index.to_s, "x" * 700] }.each_slice(2).map(&:first)
  split = -> { sampler.object_bytes && sampler.malloc_bytes }
  pause = Bench.interleave({ gc: -> { GC.start }, split: }, rounds: 5)
  table.row "splitting RSS over a full GC, beside #{kept.size} holes in malloc", pause[:split] / pause[:gc], unit: "x"
end
