# frozen_string_literal: true

# gems: stackprof vernier rperf
#
# What it costs to load the gem, to start and stop, and to run many recordings at once.
require_relative "support/contest"
require_relative "support/workloads"

def microseconds(&) = Bench::Series.new(Array.new(8000) { Bench.wall(&) * 1e6 }.drop(5000))

def with_idle_threads(count)
  Bench.forked do
    Bench::Workloads.idle_threads(count)
    yield
  end
end

def one_fiber = microseconds { Profiler::Recording.start(threads: :current).stop }

def recordings(count)
  all = []
  Bench::Tool.new("#{count} recordings", "profiler", -> { count.times { all << Profiler::Recording.start } },
                  -> { all.slice!(0..).map { |recording| recording.stop.stats[:samples] }.min })
end

LOAD = 'start = Process.clock_gettime(1); require "profiler"; print (Process.clock_gettime(1) - start) * 1000'

Bench.table("Starting, stopping and standing by") do |table|
  loads = Array.new(15) { Float(Bench.ruby("-e", LOAD, env: { "RUBYOPT" => nil }).out) }
  table.row 'require "profiler"', Bench::Series.new(loads), unit: "ms", at_most: 5
  [0, 500].each do |count|
    table.row "start plus stop, one fiber, beside #{count} threads", with_idle_threads(count) { one_fiber },
              unit: "µs", at_most: 50
  end

  [Bench::Tool.ours, *Bench::Tool.peers.select { |tool| table.peer(tool.library) }].each do |tool|
    pair = Bench.forked { microseconds { tool.start.call.then { tool.stop.call } } }
    table.row "start plus stop: #{tool.name}", pair, unit: "µs", at_most: (50 if tool.name == "profiler")
  end

  count = Bench::Workloads.count_for(0.025, 1) { |times| times.times { Bench::Workloads.fib(20) } }
  work = -> { Bench::Workloads.descend(180) { count.times { Bench::Workloads.fib(20) } } }
  contest = Bench::Contest.new([recordings(1), recordings(16)], turns: Bench.rounds(16)) { work }
  table.row "16 recordings over one", contest.ratio("16 recordings", over: "1 recordings"), unit: "x", at_most: 1.01
end
