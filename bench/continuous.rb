# frozen_string_literal: true

# gems: railties:~>7.2 puma:~>6.6 activejob:~>7.2
#
# What continuous profiling, as it comes, costs a Rails app on Puma, flushes and uploads included. In each turn, four
# clients make one request each.
require_relative "support/contest"
require_relative "support/shop"
require_relative "support/sink"
require "profiler/continuous"

# The process runs for only half of the time, so this period holds the default ten seconds of work.
def continuous(address)
  start = -> { Profiler::Continuous.start(application_name: "shop", server_address: address, upload_every: 20) }
  stop = lambda do
    status = Profiler::Continuous.status
    raise "no upload was made: #{status}" unless status[:sent].positive? && status[:last_error].nil?

    status[:sent]
  end
  Bench::Tool.new("continuous", "profiler", start, stop)
end

Bench::Shop.boot
Bench::Shop.browse(600)
contest = Bench.sink do |address|
  Bench::Contest.new([Bench::Tool.none, continuous(address)], seconds: 25, heats: Bench.rounds(5)) do
    Bench::Shop.serve.tap { |get| get.call(25) }.then { |get| -> { get.call(1) } }
  end
end

Bench.table("Continuous profiling of Rails on Puma, 4 threads, 4 connections") do |table|
  table.row "process CPU", contest.total_ratio("continuous"), unit: "x"
  table.row "time for the requests", contest.total_ratio("continuous", of: :wall), unit: "x", at_most: 1.01
  table.row "p99 of a turn moved by", contest.added_delay("continuous", 0.99) * 1000, unit: "ms", at_most: 1
end
