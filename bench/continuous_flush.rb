# frozen_string_literal: true

# gems: railties:~>7.2 activejob:~>7.2
#
# The longest that a flush and its uploads keep the GVL from a thread that wants it. Each flush holds a second of
# a Rails app at 1 ms, which is as many samples as the default ten seconds at 10 ms, with a span for each request.
require "tmpdir"
require_relative "support/bench"
require_relative "support/sink"

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

def serve(seconds)
  finish = now + seconds
  while now < finish
    Profiler.with_labels(endpoint: "products#index #{rand(30)}", local_root_span_id: Random.bytes(8).unpack1("H*")) do
      status, _headers, body = Shop::Application.call(Rack::MockRequest.env_for("/products?wait=0&count=5"))
      body.close
      raise "the app answered #{status}" unless status == 200
    end
  end
end

# Offers the GVL again and again until the flush is uploaded, and returns the longest wait to get it back.
def longest_wait
  sent = Profiler::Continuous.status[:sent]
  longest = 0
  until Profiler::Continuous.status[:sent] >= sent + 2
    1000.times do
      before = now
      Thread.pass
      longest = [longest, now - before].max
    end
  end
  longest * 1000
end

waits = Bench.sink do |address|
  Dir.mktmpdir do |dir|
    Dir.chdir(dir) { require_relative "../test/support/shop/app" }
    serve(1)
    Profiler::Continuous.start(application_name: "shop", server_address: address, interval: 1000, upload_every: 1.25)
    Array.new(16) { serve(1) || longest_wait }.tap { Profiler::Continuous.stop }
  end
end

Bench.table("The GVL during a flush") do |table|
  later = Bench::Series.new(waits.drop(1))
  table.row "longest hold of a flush", later, unit: "ms", at_most: 2
  table.row "longest hold of #{later.values.size} flushes", later.values.max, unit: "ms", at_most: 2
  table.row "longest hold of the first flush", waits.first, unit: "ms"
end
