# frozen_string_literal: true

# How far a profile is from the clocks, on work whose split is known because the program times it.
require_relative "support/tools"
require_relative "support/workloads"
require_relative "../test/support/pprof"

TEXT = "abc" * 3_000_000
LAPS = Bench::Workloads.count_for(0.02, 10_000) { |count| Bench::Workloads.while_loop(count) }

def long_c_call = TEXT.count("a-b")
def ruby = Bench::Workloads.while_loop(LAPS)
def nap = sleep(0.015)
def pipe_wait = ECHO.puts.then { ECHO.gets }

# In short calls, since a thread that loses the GVL finishes its loop in the interpreter.
def contend = 600.times { Bench::Workloads.while_loop(LAPS / 20) }

ECHO = IO.popen([RbConfig.ruby, "-e", "$stdout.sync = true; (sleep 0.01; puts) while gets"], "r+")
PARTS = %i[long_c_call ruby nap pipe_wait].freeze

def profiled(&) = Pprof.new(Profiler.run(&).to_pprof)
def thread_cpu = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)
def error(measured, truth) = ((measured / 1e9) - truth).abs / truth * 100

def split_error
  truth = Hash.new(0)
  found = profiled { 20.times { PARTS.each { |part| truth[part] += Bench.wall { send(part) } } } }
  whole = truth.values.sum
  PARTS.map { |part| ((found.total(:wall, under: "Object##{part}") / 1e9) - truth[part]).abs / whole * 100 }.max
end

def contender(name)
  Thread.new do
    Thread.current.name = name
    cpu = thread_cpu
    [name, Bench.wall { contend }, thread_cpu - cpu]
  end
end

def contention_errors
  clocks = nil
  found = profiled { clocks = %w[a b].map { |name| contender(name) }.map(&:value) }
  errors = clocks.map do |thread_name, wall, cpu|
    waited = found.total(:wall, thread_name:, state: "gvl_wait") / 1e9
    { share: (waited - (wall - cpu)).abs / wall * 100, wall: error(found.total(:wall, thread_name:), wall),
      cpu: error(found.total(:cpu, thread_name:), cpu) }
  end
  %i[share wall cpu].to_h { |key| [key, errors.map { |each| each[key] }.max] }
end

# Runs of about 0.3 ms, as in a busy Puma, so these threads get the CPU timer. A bias would favour one end of a run.
def after_waking = Bench::Workloads.while_loop(LAPS / 200)
def before_waiting = Bench::Workloads.while_loop(LAPS / 100)

def relay(from, to, truth)
  while (left = from.pop)
    start = thread_cpu
    after_waking
    middle = thread_cpu
    before_waiting
    truth[1] += thread_cpu - middle
    truth[0] += middle - start
    left.zero? ? break : to << (left - 1)
  end
  to.close
end

def relay_error
  truth = [0, 0]
  queues = Array.new(8) { Queue.new }
  queues.first << 30_000
  found = profiled { queues.zip(queues.rotate).map { |ends| Thread.new { relay(*ends, truth) } }.each(&:join) }
  measured = %w[after_waking before_waiting].map { |part| found.total(:cpu, under: "Object##{part}") }
  (measured.first.fdiv(measured.sum) - (truth.first / truth.sum)).abs * 100
end

pipe_wait
Bench.table("Accuracy: the largest error of each run") do |table|
  table.row "shares of a long C call, Ruby, sleep and a pipe wait", Bench::Series.new(Array.new(5) { split_error }),
            unit: "points", at_most: 1
  threads = Bench::Series.of(Array.new(5) { contention_errors })
  table.row "two contending threads' shares of GVL wait", threads[:share], unit: "points", at_most: 1
  table.row "shares of CPU in eight threads that switch often", Bench::Series.new(Array.new(5) { relay_error }),
            unit: "points", at_most: 1
  table.row "a thread's wall total", threads[:wall], unit: "%", at_most: 2
  table.row "a thread's CPU total", threads[:cpu], unit: "%", at_most: 2
  table.row "samples a second of a busy thread", Profiler.run { contend }.stats[:rate], at_least: 900
end
ECHO.close
