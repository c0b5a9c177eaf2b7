# frozen_string_literal: true

# Whether memory stays level over 10,000 flushes, with new span ids and threads all the while.
require "profiler"
require_relative "support/bench"
require_relative "support/sink"

# Each flush makes a CPU and a wall profile at most, so this never counts too many.
def flushes = Profiler::Continuous.status.values_at(:sent, :failed, :dropped).sum / 2

def rss_after(count)
  until flushes >= count
    Thread.new do
      Profiler.with_labels(endpoint: "users#show", span_id: Random.bytes(8).unpack1("H*")) { 5000.times.sum(&:succ) }
    end.join
  end
  Bench.rss / 1024.0 / 1024
end

def measure(table, name, address)
  Profiler::Continuous.start(application_name: "shop", server_address: address, upload_every: 0.001, interval: 200)
  early, late = [2000, 10_000].map { |count| rss_after(count) }
  Profiler::Continuous.stop
  table.row "#{name}: RSS after 2,000 flushes", early, unit: "MiB"
  table.row "#{name}: growth over 8,000 more", late - early, unit: "MiB", at_most: 2
end

Bench.table("Memory of continuous profiling") do |table|
  Bench.sink { |address| measure(table, "server up", address) }
  down = FakePyroscope.new(listen: false)
  measure(table, "server down", down.address)
  down.close
end
