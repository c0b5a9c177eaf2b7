# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# A million real samples in one recording: the memory that they take, and how export time grows. This takes minutes,
# even at the shortest interval. SAMPLES sets another number, and ONLY picks an app.
require "profiler"
require_relative "support/bench"
require_relative "support/shop"
require_relative "support/sprawl"
require_relative "support/workloads"

SAMPLES = Integer(ENV.fetch("SAMPLES", 1_000_000))
MIB = 1 << 20
TABLES = Profiler.const_get(:Tables)

def serve_for(app, seconds)
  finish = Time.now + seconds
  app.browse(10) while Time.now < finish
end

# A second recording counts the samples, since a look at the first would copy it.
def record(app, wanted)
  counter = Profiler::Recording.start(interval: 100, max_memory: 1024)
  recording = Profiler::Recording.start(interval: 100)
  taken = 0
  taken += serve_for(app, 2).then { counter.flush.stats[:samples] } while taken < wanted * 1.002
  counter.discard
  recording
end

# Copies that differ in a label share no row.
def tenfold(profile)
  copies = Array.new(10) { |copy| Profiler::Profile.new(TABLES.of(profile), profile.stats.merge(pid: copy + 1)) }
  copies.first.merge(*copies.drop(1))
end

def measure_recording(table, app)
  before = Bench.rss
  recording = record(app, SAMPLES)
  table.row "RSS growth while recording", (Bench.rss - before).fdiv(MIB), unit: "MiB", at_most: 32
  profile = nil
  Bench.forget_peak_rss
  table.row "stop", Bench.wall { profile = recording.stop } * 1000, unit: "ms"
  table.row "RSS growth at its peak, in stop", (Bench.peak_rss - before).fdiv(MIB), unit: "MiB", at_most: 32
  profile
end

def describe(table, profile)
  table.row "samples", profile.stats[:samples], at_least: SAMPLES
  table.row "samples dropped", profile.stats[:dropped], at_most: 0
  table.row "distinct stacks and states", TABLES.of(profile).row_count
  table.row "file", profile.to_pprof.bytesize.fdiv(MIB), unit: "MiB"
end

def measure_export(table, profile)
  large = tenfold(profile)
  times = Bench.interleave({ one: -> { profile.to_pprof }, ten: -> { large.to_pprof } }, rounds: 3, warmup: 0)
  table.row "export", times[:one] * 1000, unit: "ms"
  table.row "export at ten times the rows", times[:ten] / times[:one], unit: "x", at_most: 12
end

{ "Rails" => Bench::Shop, "a large, generated app" => Bench::Sprawl }.each do |name, app|
  next unless Bench.chosen?(name)

  Process.wait(fork do
    app.boot
    serve_for(app, 10)
    Bench.table("#{SAMPLES} samples of #{name}") do |table|
      profile = measure_recording(table, app)
      describe(table, profile)
      measure_export(table, profile)
    end
  end)
  exit 1 unless Process.last_status.success?
end
