# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class OpentelemetryTest < SamplerTest
  SETUP = <<~RUBY
    require "profiler/opentelemetry"
    EXPORTER = OpenTelemetry::SDK::Trace::Export::InMemorySpanExporter.new
    OpenTelemetry::SDK.configure do |config|
      config.add_span_processor(OpenTelemetry::SDK::Trace::Export::SimpleSpanProcessor.new(EXPORTER))
    end
    TRACER = OpenTelemetry.tracer_provider.tracer("test")
    %w[a b c d e].each { |name| eval "def \#{name} = (spin(0.025); sleep(0.01))" }
    def spans = EXPORTER.finished_spans.to_h { |span| [span.name, [span.hex_span_id, span.attributes]] }
  RUBY

  def test_nested_spans_and_the_roots_final_name
    found, spans = traced(<<~RUBY)
      TRACER.in_span("GET") do |root|
        a
        TRACER.in_span("query") { b }
        root.name = "users#show"
        c
      end
      d
    RUBY
    root, query = spans.values_at("users#show", "query").map(&:first)

    assert_equal [[root, root, "users#show"], [query, root, "users#show"], [root, root, "users#show"], [nil, nil, nil]],
                 spans_under(found, *%w[a b c d])
    assert_equal([root, nil], spans.values_at("users#show", "query").map { |_, tags| tags["pyroscope.profile.id"] })
    assert_predicate found.total(:wall, span_id: query, state: "blocked"), :positive?
  end

  def test_a_context_carried_to_other_threads_and_fibers
    found, spans = traced(<<~RUBY)
      TRACER.in_span("root") do
        context = OpenTelemetry::Context.current
        Thread.new { OpenTelemetry::Context.with_current(context) { a; TRACER.in_span("thread") { b } } }.join
        Fiber.new { OpenTelemetry::Trace.with_span(span = TRACER.start_span("fiber", with_parent: context)) { c }; span.finish }.resume
        OpenTelemetry::Context.with_current(OpenTelemetry::Context::ROOT) { d }
      end
    RUBY
    root, thread, fiber = spans.values_at("root", "thread", "fiber").map(&:first)

    assert_equal [[root, root, "root"], [thread, root, "root"], [fiber, root, "root"], [nil, nil, nil]],
                 spans_under(found, *%w[a b c d])
  end

  def test_a_span_with_a_remote_parent_is_a_local_root_and_the_programs_endpoint_wins
    found, spans = traced(<<~RUBY)
      context = OpenTelemetry.propagation.extract({ "traceparent" => "00-#{"1" * 32}-#{"2" * 16}-01" })
      OpenTelemetry::Context.with_current(context) do
        a
        Profiler.with_labels({}) { TRACER.in_span("server") { b; Profiler.label(endpoint: "mine") } }
      end
      OpenTelemetry::Context.attach(OpenTelemetry::Trace.context_with_span(TRACER.start_span("left open")))
      OpenTelemetry::Context.clear
      c
    RUBY
    server = spans.fetch("server").first

    assert_equal [[nil, nil, nil], [server, server, "mine"], [nil, nil, nil]], spans_under(found, *%w[a b c])
  end

  private

  def traced(body) = told("#{SETUP}\ntell profile: Profiler.run {\n#{body}}, spans: spans").values_at(:profile, :spans)

  def spans_under(found, *names)
    names.flat_map do |name|
      samples = found.samples.select { |sample| sample.under?("Object##{name}") }
      samples.map { |sample| sample.labels.values_at("span_id", "local_root_span_id", "endpoint") }.uniq
    end
  end
end
