# frozen_string_literal: true

# gems: opentelemetry-sdk:~>1.8
#
# What labels and spans cost, and that span ids do not pile up.
require_relative "support/tools"

CALLS = 50_000

def with_thread_local
  before = Thread.current[:job]
  Thread.current[:job] = "Invoice"
  yield
ensure
  Thread.current[:job] = before
end

# What no inherited label can do without: a Hash of keywords, and a write to fiber storage.
def with_storage(labels)
  Fiber[:job] = labels
  yield
end

def label_cost
  runs = Bench.interleave({ local: -> { CALLS.times { with_thread_local { nil } } },
                            floor: -> { CALLS.times { with_storage(job: "Invoice") { nil } } },
                            ours: -> { CALLS.times { Profiler.with_labels(job: "Invoice") { nil } } } }, rounds: 21)
  [runs[:ours] / runs[:local], runs[:ours] * (1e9 / CALLS), runs[:floor] / runs[:local]]
end

def tracer
  OpenTelemetry::SDK.configure { |config| config.add_span_processor(OpenTelemetry::SDK::Trace::SpanProcessor.new) }
  OpenTelemetry.tracer_provider.tracer("bench")
end

# The patch cannot be taken off again, so two processes take turns.
def span_server(linked)
  IO.popen("-", "r+").tap do |parent|
    next if parent

    require "profiler/opentelemetry" if linked
    spans = tracer
    Profiler.start
    $stdout.sync = true
    spans.in_span("root") { puts(Bench.cpu { 5000.times { spans.in_span("child") { nil } } }) while $stdin.gets }
    exit!
  end
end

def span_cost
  servers = { plain: span_server(false), linked: span_server(true) }
  asks = servers.transform_values { |server| -> { server.puts.then { Float(server.gets) } } }
  runs = Bench.interleave(asks, rounds: 61, warmup: 5, measure: :result)
  servers.values.reverse_each(&:close)
  [(runs[:linked] - runs[:plain]) / runs[:plain] * 100, runs[:plain] * (1e6 / 5000)]
end

def span_growth
  require "profiler/opentelemetry"
  spans = tracer
  recording = Profiler::Recording.start(interval: 100)
  sizes = Array.new(100) do
    10_000.times { spans.in_span("request") { nil } }
    recording.flush
    Bench.rss
  end
  (sizes.last(20).max - sizes[20, 20].max).fdiv(1 << 20)
end

Bench.table("Labels and spans") do |table|
  { "nothing recording" => -> {}, "recording" => -> { Profiler.start } }.each do |name, prepare|
    ratio, each, floor = Bench.forked { prepare.call.then { label_cost } }
    table.row "with_labels over a Thread#[] value, #{name}", ratio, unit: "x", at_most: 3
    table.row "one with_labels, #{name}", each, unit: "ns"
    table.row "the keywords and one Fiber[]= alone, #{name}", floor, unit: "x"
  end
  table.peer("opentelemetry/sdk") do
    share, each = span_cost
    table.row "the SDK's own in_span", each, unit: "µs"
    table.row "added to it by entering and leaving the span", share, unit: "%", at_most: 10
    growth = Bench.forked { span_growth }
    table.row "RSS growth from the 400,000th span id to the millionth", growth, unit: "MiB", at_most: 2
  end
end
