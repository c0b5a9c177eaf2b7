# frozen_string_literal: true

# gems: stackprof vernier rperf railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# Process CPU under each profiler, over the same work without it, with YJIT and then without. ONLY picks workloads,
# TOOLS picks tools, JIT=1 or JIT=0 picks one half, and ROUNDS sets the length. A whole run also draws its chart.
require "zlib"
require_relative "support/chart"
require_relative "support/contest"
require_relative "support/shop"
require_relative "support/workloads"

W = Bench::Workloads
Tool = Bench::Tool
TURN = 0.025
BARE = "bare stack read"
JIT = Bench.yjit?
TITLE = Bench.jit_title

# Compiled code that calls a method does not warm that method's own entry from the interpreter, so the
# very lambda that is measured is run first.
def repeated(unit, &work)
  count = unit
  run = -> { work.call(count) }
  100.times { run.call }
  count = W.count_for(TURN, unit, &work)
  -> { run }
end

# `fib` adds about 15 frames of its own.
def at_depth(depth) = repeated(1) { |count| W.descend(depth) { count.times { W.fib(18) } } }

def hot(name)
  repeated(10_000) { |count| W.public_send(name, count) }.tap do |prepare|
    next if !JIT || Bench.forked { Zlib.gunzip(Profiler.run(&prepare.call).to_pprof).include?("[yjit]") }

    raise "#{name} is not compiled"
  end
end

def rdoc
  work = -> { W.rdoc("time.rb") }
  15.times { work.call }
  -> { work }
end

def rails
  Bench::Shop.boot
  Bench::Shop.browse(600)
  -> { Bench::Shop.serve.tap { |get| get.call(15) }.then { |get| -> { get.call(5) } } }
end

# Stopping the process between turns gives each thread a long wait to sample, so a turn must not be short.
def messages = -> { W.ring(32).then { |send| -> { send.call(320) } } }

# Each has its targets, and warms up the process that the tools' own are forked from.
Workload = Struct.new(:name, :warm, :at_most, :over_bare, :turns, :heats, :slows_peers, :serves, :switches,
                      keyword_init: true)
WORKLOADS = [
  Workload.new(name: "depth 20", warm: -> { at_depth(0) }, over_bare: 0.5),
  Workload.new(name: "depth 200", warm: -> { at_depth(180) }, over_bare: 0.5),
  Workload.new(name: "depth 1000", warm: -> { at_depth(980) }, over_bare: 0.5),
  Workload.new(name: "hot while loop", warm: -> { hot(:while_loop) }, at_most: 1.02, slows_peers: JIT),
  Workload.new(name: "hot times loop", warm: -> { hot(:times_loop) }, at_most: 1.02, slows_peers: JIT),
  Workload.new(name: "hot Hash loop", warm: -> { hot(:hash_loop) }, at_most: 1.02, slows_peers: JIT),
  Workload.new(name: "RDoc", warm: -> { rdoc }, turns: 10),
  Workload.new(name: "Rails on Puma", warm: -> { rails }, turns: 24, heats: 9, serves: true, switches: true),
  Workload.new(name: "32 threads passing messages", warm: -> { messages }, at_most: 1.05, turns: 8, switches: true)
].freeze

def ours(workload)
  workload.serves ? [Tool.ours, Tool.ours("profiler, ticks: :perf", ticks: :perf)] : [Tool.ours]
end

# Threads that switch between ticks get the CPU timer from the gem, so their floors do too.
def floors(workload)
  cpu_timer = workload.switches
  [Tool.floor("timer alone", cpu_timer:), Tool.floor(BARE, reads: true, cpu_timer:),
   (Tool.floor("bare read and empty GVL hooks", reads: true, cpu_timer:, gvl_hooks: true) if cpu_timer)].compact
end

# A tool that ends compiled loops takes so long over them that a few turns must do.
def contests(workload, tools, prepare)
  slow, fast = tools.partition { |tool| workload.slows_peers && %w[stackprof rperf].include?(tool.name) }
  turns = Bench.rounds(workload.turns || 20)
  lengths = { fast => { turns:, heats: workload.heats }.compact, slow => { turns: 1, heats: 3 } }
  lengths.reject { |group, _| group.empty? }.flat_map do |group, length|
    contest = Bench::Contest.new([Tool.none, *group], **length, &prepare)
    group.map { |tool| [tool.name, contest] }
  end
end

def report_targets(table, workload, contest, tools)
  return unless workload.over_bare && tools.any? { |tool| tool.name == BARE }

  rates = ["profiler", BARE].map { |name| contest.rate(name).round }
  raise "the gem and its floor tick at different rates: #{rates}" if rates.max > rates.min * 1.5

  table.row "#{workload.name}: profiler over the #{BARE}", (contest.ratio("profiler", over: BARE) - 1) * 100,
            unit: "points", at_most: workload.over_bare
end

def report(table, workload, name, contest)
  title = "#{workload.name}: #{name}"
  ours = name == "profiler"
  rate = "#{title}, #{contest.rate(name).round} samples/s"
  table.row rate, contest.ratio(name), unit: "x", at_most: (workload.at_most if ours)
  return unless workload.serves

  table.row "#{title}, time for the requests", contest.ratio(name, of: :wall), unit: "x", at_most: (1.02 if ours)
end

def measure(table, workload, peers)
  tools = [*ours(workload), *floors(workload), *peers].select { |tool| Bench.chosen?(tool.name, "TOOLS") }
  results = Bench.forked { contests(workload, tools, workload.warm.call) }.to_h
  results.each { |name, contest| report(table, workload, name, contest) }
  report_targets(table, workload, results["profiler"], tools)
  results.to_h { |name, contest| [name, contest.ratio(name)] }
end

def measure_all
  Bench.table("Process CPU, wall mode, 1 ms, #{TITLE}") do |table|
    peers = Tool.peers.select { |tool| table.peer(tool.library) }
    WORKLOADS.select { |workload| Bench.chosen?(workload.name) }.to_h { [_1.name, measure(table, _1, peers)] }
  end
end

# The half with YJIT leaves its figures in a file, and the half without is a new process.
CHART = File.expand_path("../tmp/overhead.svg", __dir__)
panels = ARGV.empty? ? {} : Marshal.load(File.binread(ARGV.first)) # rubocop:disable Security/MarshalLoad
panels[TITLE] = measure_all unless ENV["JIT"] == (JIT ? "0" : "1")
if JIT && ENV["JIT"] != "1"
  File.binwrite("#{CHART}.half", Marshal.dump(panels))
  Bench.again_without_jit("#{CHART}.half")
elsif ENV.values_at("ONLY", "TOOLS").none?
  File.write(CHART, Bench::Chart.new(panels))
  puts "The chart is in #{CHART}"
end
