# frozen_string_literal: true

# How long `profiler stacks` takes while the GVL is held, and what listening and `stuck_after:` cost meanwhile.
require "profiler"
require_relative "support/bench"

THREADS = 200
CALLS = 50_000
COMMAND = [*$LOAD_PATH.grep(/profiler|#{Regexp.escape(File.dirname(__dir__))}/).map { "-I#{_1}" },
           File.expand_path("../exe/profiler", __dir__)].freeze

def nest(depth, &) = depth.zero? ? yield : nest(depth - 1, &)

TROUBLES = {
  "idle" => -> { sleep },
  "in a C call" => -> { "password".crypt("$6$rounds=999999999$salt") },
  "in a regular expression" => -> { /\A(a*)*\1b\z/.match?("#{"a" * 64}!b") },
  "in GC, with 5 million objects" => -> { Array.new(5_000_000) { [_1] }.then { |kept| GC.start while kept } }
}.freeze

def in_trouble(trouble)
  reader, writer = IO.pipe
  pid = fork do
    Profiler.listen
    Array.new(THREADS) { Thread.new { nest(100) { sleep } } }.each { |thread| Thread.pass until thread.stop? }
    writer.close
    trouble.call
  end
  writer.close
  reader.read
  sleep 1
  yield pid
ensure
  Process.kill(:KILL, pid) && Process.wait(pid)
end

def ask(pid)
  usage = Bench.ruby(*COMMAND, "stacks", pid.to_s)
  raise "not every thread was read:\n#{usage.out}" unless usage.out.include?("#{THREADS + 1} threads")

  usage.wall * 1000
end

def handovers(listen)
  Bench.forked do
    Profiler.listen if listen
    ping, pong = Array.new(2) { Queue.new }
    Thread.new { loop { pong << ping.pop } }
    Bench.cpu { CALLS.times { (ping << 1) && pong.pop } }
  end
end

def per_request(**options)
  app = Profiler::Middleware.new(->(_env) { [200, {}, []] }, **options)
  -> { Bench.cpu { CALLS.times { app.call({ "REQUEST_METHOD" => "GET", "PATH_INFO" => "/" }) } } / CALLS * 1e6 }
end

Bench.table("The whole command `profiler stacks`, for #{THREADS} threads of 100 frames") do |table|
  TROUBLES.each do |name, trouble|
    times = in_trouble(trouble) { |pid| Bench::Series.new(Array.new(Bench.rounds(7)) { ask(pid) }) }
    table.row "while the process is #{name}, worst", times.quantile(1), unit: "ms", at_most: 1000
  end
end

Bench.table("Standing by") do |table|
  cpu = Bench.interleave({ plain: -> { handovers(false) }, listening: -> { handovers(true) } },
                         rounds: Bench.rounds(7), measure: :result)
  table.row "two threads that only pass the GVL, listening over not", cpu[:listening] / cpu[:plain], unit: "x"
  times = Bench.interleave({ plain: per_request, watched: per_request(stuck_after: 60) },
                           rounds: Bench.rounds(7), measure: :result)
  table.row "added to a request by stuck_after:", times[:watched] - times[:plain], unit: "µs", at_most: 5
end
