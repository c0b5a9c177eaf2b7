# frozen_string_literal: true

# The cost of native frames, their agreement with `perf record`, and a million of them under stress.
require "json"
require "zlib"
require_relative "support/contest"
require_relative "support/workloads"
require_relative "../test/support/pprof"

RECORDS = Array.new(2000) do |index|
  { "id" => index, "name" => "user #{index * 7919}@example.com", "score" => index / 7.0 }
end
TEXT = JSON.generate(RECORDS)

def library_work
  Zlib::Inflate.inflate(Zlib::Deflate.deflate(TEXT))
  JSON.generate(JSON.parse(TEXT))
  TEXT.scan(/\w+ \d+@\w+\.com/)
end

def shares(weights) = weights.transform_values { |weight| weight * 100.0 / weights.values.sum }

# Both watch the same seconds of this process, and count only its user mode.
def both_profiles(file)
  perf = spawn("perf", "record", "-q", "-e", "task-clock:u", "-F", "997", "-p", Process.pid.to_s, "-o", file)
  sleep 1
  profile = Profiler.run(native: true) { 400.times { library_work } }
  Process.kill(:INT, perf)
  Process.wait(perf)
  [Pprof.new(profile.to_pprof), IO.popen(%W[perf script -i #{file} -F ip,sym], &:readlines)]
end

def disagreement
  found, lines = Dir.mktmpdir { |folder| both_profiles(File.join(folder, "perf.data")) }
  theirs = shares(lines.map { |line| line.split(" ", 2).last.strip }.tally)
  ours = shares(found.samples.group_by(&:leaf).transform_values { |all| all.sum { _1.amounts["cpu"] } })
  top = theirs.except("[unknown]", "vm_exec_core").max_by(10, &:last)
  top.map { |name, share| (share - ours.fetch(name, 0)).abs }.max
end

def stress(wanted)
  recording = Profiler::Recording.start(native: true, interval: 100, mode: :cpu)
  Array.new(3) { Thread.new { loop { library_work } } }
  totals = Hash.new(0)
  while totals[:samples] < wanted
    sleep 2
    GC.compact
    recording.flush.stats.slice(:samples, :native_fallbacks).each { |key, count| totals[key] += count }
  end
  totals
end

Bench.table("Native frames") do |table|
  if Bench.chosen?("cost")
    work = -> { Bench::Workloads.rdoc("time.rb") }
    10.times { work.call }
    tools = [Bench::Tool.none, Bench::Tool.ours, Bench::Tool.ours("native", native: true)]
    contest = Bench::Contest.new(tools, turns: Bench.rounds(10)) { work }
    table.row "RDoc, Ruby frames only", contest.ratio("profiler"), unit: "x"
    table.row "RDoc, native: true", contest.ratio("native"), unit: "x", at_most: 1.04
  end
  if Bench.chosen?("perf")
    10.times { library_work }
    table.row "largest gap to perf among its top ten C functions", disagreement, unit: "points", at_most: 3
  end
  if Bench.chosen?("stress")
    totals = Bench.forked { stress(1_000_000) }
    table.row "native samples under stress, with no crash or hang", totals[:samples], at_least: 1_000_000
    table.row "of those, cut to one frame", totals[:native_fallbacks]
  end
end
