# frozen_string_literal: true

# gems: stackprof
#
# What it takes to save a profile of RDoc at work, beside stackprof's dump of as many samples, and what a timeline adds.
require "profiler"
require "rdoc/rdoc"
require "tmpdir"
require "zlib"
require_relative "support/bench"

SECONDS = 1.6

def document
  finish = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) + SECONDS
  Dir.glob("#{RbConfig::CONFIG["rubylibdir"]}/{uri,optparse,rubygems}/*.rb").cycle do |file|
    Dir.mktmpdir { |dir| RDoc::RDoc.new.document(["--quiet", "--ri", "--op", "#{dir}/doc", file]) }
    break if Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID) > finish
  end
end

def against_stackprof(table, profile, dir)
  theirs = StackProf.run(mode: :wall, interval: 1000, raw: true) { document }
  times = Bench.interleave({ ours: -> { profile.export("#{dir}/a.pb.gz") },
                             dump: -> { File.binwrite("#{dir}/a.dump", Marshal.dump(theirs)) },
                             gzip: -> { File.binwrite("#{dir}/a.dump.gz", Zlib.gzip(Marshal.dump(theirs))) } })
  table.row "stackprof: samples", theirs[:samples]
  files = { ours: "a.pb.gz", dump: "a.dump", gzip: "a.dump.gz" }
  compare(table, times, files.transform_values { |name| File.size("#{dir}/#{name}") })
end

def compare(table, times, sizes)
  table.row "export", times[:ours] * 1000, unit: "ms", at_most: 14
  { dump: "stackprof's dump", gzip: "stackprof's dump, gzipped" }.each do |key, name|
    table.row "export / #{name}", times[:ours] / times[key], unit: "x", at_most: 1
    table.row "size / #{name}", sizes[:ours].fdiv(sizes[key]), unit: "x", at_most: 1
  end
end

def timeline(table)
  tables = Profiler.const_get(:Tables).of(Profiler.run(timeline: true) { document })
  with, without = [true, false].map { |timeline| tables.extract(timeline:).encode([]).bytesize }
  table.row "timeline: events", tables.event_count
  table.row "timeline: gzipped bytes an event", (with - without).fdiv(tables.event_count), at_most: 8
end

Bench.table("Export") do |table|
  document
  profile = Profiler.run { document }
  table.row "samples", profile.stats[:samples]
  table.row "size", profile.to_pprof.bytesize / 1024.0, unit: "KiB", at_most: 40
  table.peer("stackprof") { Dir.mktmpdir { |dir| against_stackprof(table, profile, dir) } }
  timeline(table)
end
