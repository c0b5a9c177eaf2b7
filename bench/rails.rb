# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2 stackprof vernier rperf
#
# What each profiler costs a Rails app on Puma, in the server's CPU time for a request. Each gets one server, and is
# switched on and off in it, since two processes differ by more than the target. Needs wrk.
require "json"
require_relative "support/tools"
require_relative "../test/support/puma_server"

def switch(tool) = <<~RUBY
  require #{File.expand_path("support/tools", __dir__).dump}
  tool = [Bench::Tool.ours, *Bench::Tool.peers].find { |each| each.name == #{tool.name.dump} }
  require tool.library
  # Some profilers must be stopped by the thread that started them.
  calls, answers = Queue.new, Queue.new
  Thread.new { loop { answers << calls.pop.call } }
  served = 0
  config.middleware.insert(0, Struct.new(:app) do
    define_method(:call) do |env|
      action = { "/on" => tool.start, "/off" => tool.stop, "/usage" => -> { [served, Process.clock_gettime(2)] } }[env["PATH_INFO"]]
      next (served += 1) && app.call(env) unless action

      calls << action
      answer = answers.pop
      [200, {}, [(action == tool.start ? nil : answer).to_json]]
    end
  end)
RUBY

def ask(server, path) = JSON.parse(server.get(path).body)

def cpu_per_request(server)
  before = ask(server, "/usage")
  output = IO.popen(%W[wrk -t1 -c4 -d1s #{server.url("/products")}], &:read)
  raise "requests failed:\n#{output}" if output.match?(/Non-2xx|Socket errors/)

  served, cpu = ask(server, "/usage").zip(before).map { |now, earlier| now - earlier }
  cpu / served
end

def profiled(server)
  ask(server, "/on")
  cpu_per_request(server).tap { raise "no samples were taken" if ask(server, "/off").zero? }
end

def compare(tool)
  Dir.mktmpdir do |dir|
    PumaServer.run(dir:, env: { "SHOP_CONFIG" => switch(tool) }, ruby: [RbConfig.ruby]) do |server|
      runs = Bench.interleave({ off: -> { cpu_per_request(server) }, on: -> { profiled(server) } },
                              rounds: Bench.rounds(21), warmup: 3, measure: :result)
      # Leaving the block kills Puma, whose graceful stop can hang on Ruby 3.3 and 3.4 with or without a profiler.
      break runs[:on] / runs[:off]
    end
  end
end

Bench.table("Rails on Puma, 4 threads, wall mode, 1 ms") do |table|
  [Bench::Tool.ours, *Bench::Tool.peers].each do |tool|
    next unless Bench.chosen?(tool.name) && table.peer(tool.library)

    table.row "CPU for a request: #{tool.name}", compare(tool), unit: "x", at_most: (1.02 if tool.name == "profiler")
  end
end
