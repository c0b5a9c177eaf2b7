# frozen_string_literal: true

# gems: stackprof vernier rperf
#
# Process CPU under each profiler, over the same work without it. ONLY picks workloads, TOOLS picks tools, ROUNDS sets
# the length, and JIT=0 runs without YJIT.
exec({ "RUBYOPT" => nil, "JIT" => nil }, RbConfig.ruby, __FILE__) if ENV["JIT"] == "0"

require "zlib"
require_relative "support/tools"
require_relative "support/workloads"

W = Bench::Workloads
RUN = 0.05

# Compiled code that calls a method does not warm that method's own entry from the interpreter, so the
# very lambda that is measured is run first.
def repeated(unit, &work)
  count = unit
  run = -> { work.call(count) }
  100.times { run.call }
  count = W.count_for(RUN, unit, &work)
  run
end

def compiled(work)
  marked = !RubyVM::YJIT.enabled? || Bench.forked { Zlib.gunzip(Profiler.run(&work).to_pprof).include?("[yjit]") }
  marked ? work : raise("the loop is not compiled")
end

def at_depth(depth) = repeated(1) { |count| W.descend(depth) { count.times { W.fib(20) } } }

# Each is a target, and what prepares the work. `fib` adds about 15 frames of its own.
WORKLOADS = {
  "depth 20" => [1.02, -> { at_depth(0) }],
  "depth 200" => [1.02, -> { at_depth(180) }],
  "depth 1000" => [1.035, -> { at_depth(980) }],
  "hot while loop" => [1.02, -> { compiled(repeated(10_000) { |count| W.while_loop(count) }) }],
  "hot times loop" => [1.02, -> { compiled(repeated(10_000) { |count| W.times_loop(count) }) }],
  "hot Hash loop" => [1.02, -> { compiled(repeated(10_000) { |count| W.hash_loop(count) }) }],
  "RDoc" => [nil, -> { -> { W.rdoc("time.rb") }.tap { |work| 10.times { work.call } } }],
  "32 threads passing messages" => [1.05, -> { -> { W.pass_messages(32, 600) } }]
}.freeze

tools = [Bench::Tool.ours, *Bench::Tool.floors, *Bench::Tool.peers]
tools.select! { |tool| ENV["TOOLS"].split(",").any? { |name| tool.name.include?(name) } } if ENV["TOOLS"]

Bench.table("Process CPU, wall mode, 1 ms") do |table|
  tools.select! { |tool| tool.library.end_with?(".so") || table.peer(tool.library) }
  WORKLOADS.each do |name, (target, prepare)|
    next unless Bench.chosen?(name)

    work = prepare.call
    tools.each do |tool|
      next if tool.library.end_with?(".so") && name.include?("threads") # the floors sample one thread

      slow = name.start_with?("hot") && %w[stackprof rperf].include?(tool.name)
      result = tool.compare(work, rounds: slow ? 3 : Bench.rounds(41))
      table.row "#{name}: #{tool.name}, #{result[:rate].median.round} samples/s", result[:ratio],
                unit: "x", at_most: (target if tool.name == "profiler")
    end
  end
end
