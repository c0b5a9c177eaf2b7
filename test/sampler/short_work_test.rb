# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# Things that are shorter than an interval, or not much longer, and are each timed by themselves.
class ShortWorkTest < SamplerTest
  parallelize_me!

  # `piece` does `early` and then `late`, and TRUTH adds up their clocks.
  PIECE = <<~RUBY
    TRUTH = Hash.new(0)
    RANDOM = Random.new(1)
    def early(seconds) = spin(seconds)
    def late(seconds) = spin(seconds)
    def piece(seconds)
      seconds *= 0.5 + RANDOM.rand
      TRUTH[:early] += clocked { early(0.3 * seconds) }[:cpu]
      TRUTH[:late] += clocked { late(0.7 * seconds) }[:cpu]
    end
    GC.disable
  RUBY

  { shorter_than_an_interval: 0.002, of_an_interval_or_two: 0.005 }.each do |length, seconds|
    define_method(:"test_threads_#{length}") do
      need :perf_ticks
      threads = (3 / seconds).round
      result = told(<<~RUBY)
        #{PIECE}
        Profiler.start(mode: :cpu, interval: 3000)
        #{threads}.times { Thread.new { Profiler.with_labels(job: "x") { piece(#{seconds}) } }.join }
        tell profile: Profiler.stop, truth: TRUTH.to_a.to_h
      RUBY
      found = result[:profile]
      by_thread = found.samples.reject { _1.labels["thread_name"] == "main" }.group_by { _1.labels["thread_id"] }

      assert_shares result
      assert_equal found.total(:cpu, under: "Object#piece"), found.total(:cpu, under: "Object#piece", job: "x")
      assert_equal threads, by_thread.size if RUBY_VERSION >= "3.3" # Earlier, threads take turns on one native thread.
    end
  end

  def test_merged_recordings
    need :perf_ticks
    result = told(<<~RUBY)
      #{PIECE}
      parts = Array.new(1500) { Profiler::Recording.start(threads: :current, mode: :cpu).tap { piece(0.0007) }.finish }.map(&:stop)
      tell profile: parts.first.merge(*parts.drop(1)), parts: parts.first(50), truth: TRUTH.to_a.to_h
    RUBY

    assert_shares result
    assert_operator result[:profile].total(:cpu, under: /\AProfiler/), :<, result[:profile].total(:cpu) / 10
    # The two clocks are read one after the other, and now and then an interrupt comes between.
    assert_operator result[:parts].count { |part| part.total(:cpu) > part.duration_nanos + (MS / 20) }, :<, 3
  end

  # Zlib gives the GVL up several times in a call, each for well under a millisecond.
  { 1000 => 35_000, 10_000 => 100_000 }.each do |interval, bytes|
    define_method(:"test_brief_calls_without_the_gvl_keep_their_cpu_time_beside_a_wait_at_#{interval}_us") do
      need :perf_ticks
      need :gvl_states if interval > 1000 # Without them only ticks tell, and these are too few.
      result = told(<<~RUBY)
        require "zlib"
        noise = Random.new(1).bytes(#{bytes})
        GC.disable
        Profiler.start(interval: #{interval})
        cpu = Array.new(200) { clocked { Zlib.deflate(noise) }[:cpu].tap { count 50_000; sleep 0.005 } }.sum
        tell cpu:, profile: Profiler.stop
      RUBY

      assert_near result[:cpu], result[:profile].total(:cpu, under: "Zlib.deflate"), within: 0.3
    end
  end

  def test_time_with_no_tick_is_not_given_to_the_profiler_or_to_a_wait
    body = "gate << 1; sleeper.wakeup; Thread.pass until gate.empty? && sleeper.stop?; spin 0.002"
    found = profile(body, "interval: 1_000_000", setup: <<~RUBY)
      #{extension("sandbox")}; block_urg(true)
      gate = Queue.new
      sleeper = Thread.new { block_urg(true); gate.pop; spin 0.002; sleep }
    RUBY
    elsewhere = found.total(:cpu, state: "running") { |sample| sample.names != ["(not sampled)"] }

    assert_operator found.total(:cpu, under: "(not sampled)"), :>, 3.5 * MS
    assert_operator elsewhere, :<, MS
  end

  def test_the_one_short_wait_of_a_short_recording_has_its_stack
    need :gvl_states
    found = profile("query", "interval: 100_000", setup: "def query = sleep(0.01)")

    assert_operator found.total(:wall, under: "Object#query"), :>=, 10 * MS
  end

  private

  def assert_shares(result)
    found, truth = result.values_at(:profile, :truth)

    truth.each do |name, time|
      assert_in_delta 100.0 * time / truth.values.sum,
                      100.0 * found.total(:cpu, under: "Object##{name}") / found.total(:cpu, under: "Object#piece"),
                      6, name
    end
    assert_operator found.total(:cpu, under: "(not sampled)"), :<, found.total(:cpu) / 20
  end
end
