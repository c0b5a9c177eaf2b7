# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class RecordingsTest < SamplerTest
  def test_overlapping_recordings_keep_to_their_own_time_and_options
    result = told(<<~RUBY)
      def first = spin(0.05)
      def both = (spin(0.1); sleep(0.02))
      def last = (spin(0.05); tick)
      a = Profiler::Recording.start(labels: { name: "a" })
      a_began = cpu_now
      first
      b = Profiler::Recording.start(mode: :cpu, interval: 10_000)
      b_began = cpu_now
      both
      a_cpu = cpu_now - a_began
      a = a.stop
      last
      tell a:, a_cpu:, b_cpu: cpu_now - b_began, b: b.stop
    RUBY
    a, b = result.values_at(:a, :b)

    assert_equal %w[Object#both Object#first], a.names.grep(/Object#/).sort
    assert_equal %w[Object#both Object#last], b.names.grep(/Object#/).sort
    assert_near a.duration_nanos, a.total(:wall, name: "a")
    assert_sampled result[:a_cpu], a.total(:cpu)
    assert_sampled result[:b_cpu], b.total(:cpu)
    # Nine or ten come from `both`. Of the five ticks in `last`, perf drops those that fall in the kernel.
    assert_includes 10..19, b.total(:samples)
    assert_equal 0, b.total(:cpu, name: "a")
  end

  # Without a timeline, the whole can hold enough unsampled time to redistribute it where no part does.
  def test_flushes_add_up_to_the_whole
    result = told(<<~RUBY)
      workers = [Thread.new { loop { spin 0.002; sleep 0.001 } }, Thread.new { sleep }]
      sleep 0.02
      whole, flushed = Array.new(2) { Profiler::Recording.start(timeline: true) }
      parts = Profiler.with_labels(inside: "yes") { Array.new(10) { churn 0.005; sleep 0.005; flushed.flush } }
      spin 0.02
      tell parts: parts << flushed.stop, whole: whole.stop, after: flushed.flush
    RUBY
    parts = result[:parts]

    %i[wall cpu].each do |type|
      assert_equal(result[:whole].total(type, inside: "yes"), parts.sum { |part| part.total(type, inside: "yes") })
    end
    parts.each_cons(2) { |one, other| assert_in_delta one.time_nanos + one.duration_nanos, other.time_nanos, 50 * MS }
    assert_near 3 * parts.sum(&:duration_nanos), parts.sum { |part| part.total(:wall) }, within: 0.01
    assert_nil result[:after]
  end

  def test_a_lone_recordings_flushes_add_up_to_its_clocks
    result = told(<<~RUBY)
      recording = Profiler::Recording.start
      parts = nil
      clocks = clocked { parts = Array.new(20) { spin 0.004; sleep 0.002; recording.flush } }
      tell clocks:, parts:
    RUBY

    %i[wall cpu].each do |type|
      assert_near result[:clocks][type], result[:parts].sum { |part| part.total(type) }, slack: 10 * MS
    end
  end

  def test_current_follows_its_fiber_and_what_that_starts
    result = told(<<~RUBY)
      def mine = spin(0.03)
      def in_thread = spin(0.03)
      def in_fiber = spin(0.03)
      def stranger = spin(0.03)
      old_fiber = Fiber.new { Fiber.yield; stranger }.tap(&:resume)
      queue = Queue.new
      old_thread = Thread.new { queue.pop; stranger }
      recording = Profiler::Recording.start(threads: :current)
      queue << 1
      mine
      Thread.new { Thread.start { in_thread }.join }.join
      Fiber.new { in_fiber }.resume
      old_fiber.resume
      old_thread.join
      tell profile: recording.stop
    RUBY

    %w[mine in_thread in_fiber].each do |name|
      assert_sampled 30 * MS, result[:profile].total(:cpu, under: "Object##{name}")
    end
    refute_includes result[:profile].names, "Object#stranger"
    assert_sampled 90 * MS, result[:profile].total(:cpu)
  end

  def test_each_request_holds_its_own_work_alone
    result = told(<<~'RUBY')
      4.times { |index| eval("def request#{index} = 3.times { spin 0.005; sleep 0.005 }") }
      always = Profiler::Recording.start(interval: 10_000)
      runs = Array.new(4) do |index|
        Thread.new do
          Array.new(3) do
            recording = Profiler::Recording.start(threads: :current)
            send("request#{index}")
            recording.finish
          end
        end
      end.map(&:value)
      tell runs: runs.map { |recordings| recordings.map(&:stop) }, always: always.stop
    RUBY

    result[:runs].each_with_index do |profiles, index|
      profiles.each do |found|
        assert_equal ["Object#request#{index}"], found.names.grep(/request/)
        assert_near found.duration_nanos, found.total(:wall)
      end
    end
    assert_equal 4, result[:always].names.grep(/request/).size
  end

  def test_a_suspended_fibers_wait_is_its_own
    result = told(<<~RUBY)
      def waiting = Fiber.yield
      def for_ever = Fiber.yield
      everything = Profiler::Recording.start
      recording = nil
      fiber = Fiber.new { recording = Profiler::Recording.start(threads: :current); waiting; spin 0.02; for_ever }
      fiber.resume
      first = clocked { spin 0.05 }
      fiber.resume
      second = clocked { spin 0.03 }
      tell first:, second:, profile: recording.stop, everything: everything.stop
    RUBY
    found = result[:profile]

    assert_sampled result[:first][:wall], found.total(:wall, under: /waiting\z/, state: "blocked")
    assert_sampled result[:second][:wall], found.total(:wall, under: /for_ever/, state: "blocked")
    assert_near found.duration_nanos, found.total(:wall)
    assert_sampled 20 * MS, found.total(:cpu)
    assert_near result[:everything].duration_nanos, result[:everything].total(:wall)
  end

  def test_totals_snapshot_and_discard
    result = told(<<~RUBY)
      recording = Profiler::Recording.start(threads: :current)
      clocks = clocked { spin 0.02; sleep 0.03 }
      totals = recording.totals
      snapshots = [recording.snapshot, recording.snapshot]
      recording.discard
      tell clocks:, totals:, snapshots:, after: [recording.running?, recording.stop]
    RUBY

    assert_equal %i[running blocked gvl_wait gc], result[:totals].keys
    assert_sampled result[:clocks][:wall], result[:totals].values.sum
    assert_equal(1, result[:snapshots].map { |found| found.total(:wall, under: "Kernel#sleep") }.uniq.size)
    assert_equal [false, nil], result[:after]
  end
end
