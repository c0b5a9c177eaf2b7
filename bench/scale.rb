# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# A million real samples of a Rails app in one recording: the memory that they take, and how export time grows. This
# takes minutes, even at the shortest interval. SAMPLES sets another number.
require "profiler"
require_relative "support/bench"
require_relative "support/shop"

SAMPLES = Integer(ENV.fetch("SAMPLES", 1_000_000))
MIB = 1 << 20

def serve_for(seconds)
  finish = Time.now + seconds
  Bench::Shop.browse(10) while Time.now < finish
end

# A second recording counts the samples, since a look at the first would copy it.
def record(wanted)
  counter = Profiler::Recording.start(interval: 100, max_memory: 1024)
  recording = Profiler::Recording.start(interval: 100)
  taken = 0
  taken += serve_for(2).then { counter.flush.stats[:samples] } while taken < wanted * 1.002
  counter.discard
  recording
end

# Copies that differ in a label share no row.
def tenfold(profile)
  tables = Profiler.const_get(:Tables).of(profile)
  copies = Array.new(10) { |copy| Profiler::Profile.new(tables, profile.stats.merge(pid: copy + 1)) }
  copies.first.merge(*copies.drop(1))
end

Bench::Shop.boot
serve_for(10)

Bench.table("#{SAMPLES} samples of Rails") do |table|
  before = Bench.rss
  recording = record(SAMPLES)
  table.row "RSS growth while recording", (Bench.rss - before).fdiv(MIB), unit: "MiB", at_most: 32

  profile = nil
  table.row "stop", Bench.wall { profile = recording.stop } * 1000, unit: "ms"
  table.row "RSS growth at its peak, in stop", (Bench.peak_rss - before).fdiv(MIB), unit: "MiB"
  table.row "samples", profile.stats[:samples], at_least: SAMPLES
  table.row "distinct stacks and states", Profiler.const_get(:Tables).of(profile).row_count
  table.row "samples dropped", profile.stats[:dropped], at_most: 0
  table.row "file", profile.to_pprof.bytesize.fdiv(MIB), unit: "MiB"

  large = tenfold(profile)
  times = Bench.interleave({ one: -> { profile.to_pprof }, ten: -> { large.to_pprof } }, rounds: 5, warmup: 0)
  table.row "export", times[:one] * 1000, unit: "ms"
  table.row "file at ten times the rows", large.to_pprof.bytesize.fdiv(profile.to_pprof.bytesize), unit: "x"
  table.row "export at ten times the rows", times[:ten] / times[:one], unit: "x", at_most: 12
end
