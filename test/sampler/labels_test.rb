# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class LabelsTest < SamplerTest
  BUILT_IN = %w[thread_id thread_name state gvl_holder gvl_holder_endpoint].freeze
  NAPS = %w[a b c d e].map { |name| "def #{name} = spin(0.025)" }.join("\n")

  def test_scopes_nest_and_are_restored
    found = profile(<<~RUBY, 'labels: { app: "shop", job: "none" }', setup: NAPS)
      Profiler.with_labels(job: "outer", id: 7) do
        a
        (Profiler.with_labels("job" => :inner, id: nil) { b; raise "out" } rescue nil)
        c
      end
      d
    RUBY
    outer = { "app" => "shop", "job" => "outer", "id" => "7" }

    assert_equal [[outer], [{ "app" => "shop", "job" => "inner" }], [outer], [{ "app" => "shop", "job" => "none" }]],
                 labels_under(found, *%w[a b c d])
  end

  def test_labels_work_with_nothing_recording
    result = told(<<~RUBY)
      value = Profiler.with_labels(a: 1) { Profiler.label(b: 2) && :value }
      sleeper = Thread.new { Profiler.with_labels(early: "sleeper") { sleep } }
      Thread.pass until sleeper.stop?
      tell value:, outside: Profiler.label(c: 3), profile: Profiler.with_labels(early: "main") { Profiler.run { spin 0.02 } }
    RUBY

    assert_equal [:value, false], result.values_at(:value, :outside)
    assert_equal %w[main sleeper], result[:profile].samples.map { |sample| sample.labels["early"] }.uniq.sort
  end

  def test_a_late_label_reaches_what_the_scope_already_took
    found = profile(<<~RUBY, setup: NAPS)
      Profiler.with_labels({}) do
        a
        Profiler.with_labels(step: "query") { b }
        Profiler.label(endpoint: "users#show")
        c
      end
      Profiler.with_labels({}) { d }
    RUBY
    endpoint = { "endpoint" => "users#show" }

    assert_equal [[endpoint], [endpoint.merge("step" => "query")], [endpoint], [{}]], labels_under(found, *%w[a b c d])
  end

  def test_new_threads_and_fibers_inherit_only_while_the_scope_lasts
    need :fiber_storage
    found = profile(<<~RUBY, setup: NAPS)
      jobs, done = Queue.new, Queue.new
      Profiler.with_labels(request: 1) do
        Fiber.new { a }.resume
        Thread.new { b; Profiler.with_labels(own: "x") { c; done << 1; jobs.pop; d }; e; done << 1 }
        done.pop
      end
      Profiler.with_labels(request: 2) { jobs << 1; done.pop }
    RUBY
    request = { "request" => "1" }

    assert_equal [[request], [request], [request.merge("own" => "x")], [{ "own" => "x" }], [{}]],
                 labels_under(found, *%w[a b c d e])
  end

  def test_no_sample_has_one_scopes_stack_and_anothers_labels
    found = profile(<<~'RUBY', "interval: 100")
      %w[a b c d].each { |name| eval "def #{name}(n) = (count(n); yield)" }
      fibers = %w[c d].map { |name| Fiber.new { Profiler.with_labels(in: name) { loop { send(name, 5) { Fiber.yield } } } } }
      stop = cpu_now + 400_000_000
      100.times do
        %w[a b].each_with_index { |name, index| Profiler.with_labels(in: name) { send(name, 5) { fibers[index].resume } } }
      end while cpu_now < stop
    RUBY

    %w[a b c d].zip(labels_under(found, *%w[a b c d])) { |name, labels| assert_equal [{ "in" => name }], labels }
  end

  def test_keys_and_values_are_converted_once
    result = told(<<~'RUBY')
      calls = 0
      value = Object.new
      value.define_singleton_method(:to_s) { (calls += 1).to_s }
      text = +"before"
      labels = { value => value, text:, bytes: "caf\xC3\xA9\xFF".b, wide: "é".encode("UTF-16LE"), long: "é" * 600 }
      profile = Profiler.run { Profiler.with_labels(labels) { text.replace("after"); spin 0.03 } }
      tell profile:, calls:
    RUBY

    assert_equal 2, result[:calls]
    assert_equal [[{ "1" => "2", "text" => "before", "bytes" => "café\uFFFD", "wide" => "é", "long" => "é" * 512 }]],
                 labels_under(result[:profile], "spin")
  end

  def test_limits_are_named
    { { "k" * 129 => 1 } => /1 to 128 bytes/, { "" => 1 } => /1 to 128 bytes/, { thread_name: 1 } => /thread_name/,
      (1..33).to_h { |key| [key, 1] } => /at most 32/, "text" => /must be a Hash/ }.each do |labels, message|
      assert_match message, assert_raises(ArgumentError) { Profiler.with_labels(labels) { flunk } }.message
    end
  end

  def test_many_scopes_with_the_same_labels_take_the_room_of_one
    need :perf_ticks
    found = profile("3000.times { |n| Profiler.with_labels(job: 'job ' + (n % 2).to_s) { spin 0.0001 } }",
                    "interval: 100, max_memory: 200_000")

    assert_operator found.stats[:samples], :>, 1000
    assert_equal 0, found.stats[:dropped]
    assert_near found.total(:cpu, job: "job 0"), found.total(:cpu, job: "job 1"), within: 0.3
  end

  private

  def labels_under(found, *names)
    names.map do |name|
      samples = found.samples.select { |sample| sample.under?(/##{name}\z/) }
      samples.map { |sample| sample.labels.except(*BUILT_IN) }.uniq
    end
  end
end
