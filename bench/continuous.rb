# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# What continuous profiling costs a Rails app on Puma, under wrk. One server is switched on and off, since two
# processes differ by more than the target. Each window of load holds a flush. WINDOW and ROUNDS set the length.
require "json"
require "tmpdir"
require_relative "support/bench"
require_relative "support/sink"
require_relative "../test/support/puma_server"

WINDOW = Integer(ENV.fetch("WINDOW", 10))
ROUNDS = Integer(ENV.fetch("ROUNDS", 15))
MILLISECONDS = { "us" => 0.001, "ms" => 1, "s" => 1000 }.freeze

def switch(address) = <<~RUBY
  config.middleware.insert(0, Struct.new(:app) do
    def call(env)
      case env["PATH_INFO"]
      when "/on" then Profiler::Continuous.start(application_name: "shop", server_address: "#{address}", upload_every: #{WINDOW * 0.8})
      when "/off" then Profiler::Continuous.stop
      when "/status" then nil
      else return app.call(env)
      end
      [200, {}, [Profiler::Continuous.status.to_json]]
    end
  end)
  config.profiler.enabled = true
RUBY

def load_test(server)
  output = IO.popen(%W[wrk --latency -t1 -c4 -d#{WINDOW}s #{server.url("/products")}], &:read)
  raise "requests failed:\n#{output}" if output.match?(/Non-2xx|Socket errors/)

  amount, unit = output.match(/99%\s+([\d.]+)(\w+)/).captures
  { rate: Float(output[%r{Requests/sec:\s+([\d.]+)}, 1]), p99: Float(amount) * MILLISECONDS.fetch(unit) }
end

def profiled_load_test(server)
  server.get("/on")
  result = load_test(server)
  cost = JSON.parse(server.get("/status").body)["cost"]
  status = JSON.parse(server.get("/off").body)
  raise "uploads failed: #{status}" unless status["sent"] >= 4 && status["last_error"].nil?

  result.merge(cost:)
end

runs = Bench.sink do |address|
  Dir.mktmpdir do |dir|
    PumaServer.run(dir:, env: { "SHOP_CONFIG" => switch(address) }, ruby: [RbConfig.ruby]) do |server|
      # Leaving the block kills Puma, whose graceful stop can hang on Ruby 3.3 and 3.4 with or without a profiler.
      break Bench.interleave({ off: -> { load_test(server) }, on: -> { profiled_load_test(server) } },
                             rounds: ROUNDS, measure: :result)
    end
  end
end

Bench.table("Continuous profiling of Rails on Puma, 4 threads, 4 connections") do |table|
  off, on = runs.values_at(:off, :on)
  table.row "requests a second, off", off[:rate]
  table.row "throughput lost", (off[:rate] - on[:rate]) / off[:rate] * 100, unit: "%", at_most: 1
  table.row "p99, off", off[:p99], unit: "ms"
  table.row "p99 moved by", on[:p99] - off[:p99], unit: "ms", at_most: 1
  table.row "cost, as status reports it", on[:cost] * 100, unit: "%"
end
