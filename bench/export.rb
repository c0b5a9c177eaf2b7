# frozen_string_literal: true

# gems: stackprof
#
# What it takes to stop and save a profile of RDoc at work, beside stackprof's, and what a timeline adds.
require "json"
require "profiler"
require "rdoc/rdoc"
require "tmpdir"
require "zlib"
require_relative "support/bench"

SECONDS = 1.6

def document
  finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + SECONDS
  Dir.glob("#{RbConfig::CONFIG["rubylibdir"]}/{uri,rubygems}/*.rb").cycle do |file|
    Dir.mktmpdir { |dir| RDoc::RDoc.new.document(["--quiet", "--ri", "--op", "#{dir}/doc", file]) }
    break if Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) > finish
  end
end

# Each records, and returns what stopping and writing its file took.
def ours(path)
  Profiler.start
  document
  profile = nil
  time = Bench.wall { (profile = Profiler.stop).export(path) }
  { time:, size: File.size(path), samples: profile.stats[:samples] }
end

def stackprof(path)
  StackProf.start(mode: :wall, interval: 1000, raw: true)
  document
  results = nil
  time = Bench.wall { StackProf.stop && File.binwrite(path, Zlib.gzip(JSON.generate(results = StackProf.results))) }
  { time:, size: File.size(path), samples: results[:samples] }
end

def report(table, name, run)
  table.row "#{name}: samples", run[:samples]
  table.row "#{name}: stop and write", run[:time] * 1000, unit: "ms"
  table.row "#{name}: size", run[:size] / 1024, unit: "KiB"
end

def compare(table, dir)
  variants = { "profiler" => -> { ours("#{dir}/a.pb.gz") } }
  table.peer("stackprof") { variants["stackprof's gzipped JSON"] = -> { stackprof("#{dir}/a.json.gz") } }
  runs = Bench.interleave(variants, rounds: Bench.rounds(7), measure: :result)
  runs.each { |name, run| report(table, name, run) }
  us, them = runs.values
  %i[time size].each { |key| table.row "#{key}, over stackprof's", us[key] / them[key], unit: "x", at_most: 1 if them }
end

def timeline(table)
  tables = Profiler.const_get(:Tables).of(Profiler.run(timeline: true) { document })
  with, without = [true, false].map { |timeline| tables.extract(timeline:).encode([]).bytesize }
  table.row "timeline: events", tables.event_count
  table.row "timeline: gzipped bytes an event", (with - without).fdiv(tables.event_count), at_most: 8
end

Bench.table("Export") do |table|
  Dir.mktmpdir { |dir| compare(table, dir) }
  timeline(table)
end
