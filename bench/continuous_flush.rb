# frozen_string_literal: true

# gems: railties:~>7.2 activejob:~>7.2
#
# The longest that a flush and its uploads keep the GVL from a thread that wants it. Each flush holds a second of
# a Rails app at 1 ms, which is as many samples as the default ten seconds at 10 ms, with a span for each request.
require "tmpdir"
require_relative "support/bench"
require_relative "support/sink"

def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

# Threads inherit this. On a shared core, the wait would also count work that is done without the GVL.
def move_to_core(core) = system("taskset", "-pc", core.to_s, Process.pid.to_s, out: File::NULL, exception: true)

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

def waits(address, count, seconds)
  move_to_core(1)
  Profiler::Continuous.start(application_name: "shop", server_address: address, interval: 1000,
                             upload_every: seconds * 1.25)
  move_to_core(0)
  Bench::Series.new(Array.new(count) { serve(seconds) || longest_wait })
ensure
  Profiler::Continuous.stop
end

Bench.table("The GVL during a flush") do |table|
  Bench.sink do |address|
    Dir.mktmpdir { |dir| Dir.chdir(dir) { require_relative "../test/support/shop/app" } }
    serve(1)
    # During the first flushes, the JIT compiles the code that makes them, and holds the GVL to do so.
    first = waits(address, 100, 0.04)
    later = waits(address, 12, 1)
    table.row "longest hold of the first 100, small, flushes", first.values.max, unit: "ms"
    table.row "longest hold of a later flush", later, unit: "ms", at_most: 2
    table.row "longest hold of #{later.values.size} later flushes", later.values.max, unit: "ms", at_most: 2
  end
  move_to_core("0,1")
end
