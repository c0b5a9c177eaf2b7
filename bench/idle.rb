# frozen_string_literal: true

# gems: stackprof vernier rperf
#
# What each profiler costs a process whose 200 threads all sleep, with YJIT and then without. These take no turns, as
# stopping and continuing a process wakes every thread.
require_relative "support/tools"
require_relative "support/workloads"

def idle_cost(tool)
  Bench.forked do
    Bench::Workloads.idle_threads(200)
    tool.start.call
    Bench::Series.new(Array.new(3) { Bench.cpu { sleep 0.5 } * 2000 }).tap do
      raise "#{tool.name} took no samples" if tool.stop.call.zero?
    end
  end
end

Bench.table("200 idle threads, #{Bench.jit_title}") do |table|
  [Bench::Tool.ours, *Bench::Tool.peers.select { |tool| table.peer(tool.library) }].each do |tool|
    table.row tool.name, idle_cost(tool), unit: "ms of CPU a second", at_most: (1 if tool.name == "profiler")
  end
end
Bench.again_without_jit if Bench.yjit?
