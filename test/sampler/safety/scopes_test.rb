# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# However a block is left, its labels go, and nothing piles up.
class ScopesTest < SafetyTest
  def test_jobs_that_each_start_the_next_keep_few_scopes_and_their_own_labels
    need :fiber_storage
    result = told(<<~'RUBY')
      done = Queue.new
      recording = Profiler::Recording.start(mode: :cpu, interval: 1_000_000)
      # A sample keeps its scopes until the flush.
      report = -> { done << { profile: recording.flush, scopes: (GC.start; ObjectSpace.each_object(Profiler.const_get(:Scope)).count) } }
      job = lambda do |hop, entered, earlier|
        Profiler.with_labels("hop#{hop % 4}": hop) do
          tick if hop % 100 == 99
          entered << true
          earlier.shift.join if earlier.size > 1
          next report.call if hop == 1000

          Thread.new(hop + 1, gate = Queue.new, earlier << Thread.current, &job)
          gate.pop
          Thread.stop if hop == 999
        end
      end
      Thread.new(0, Queue.new, [], &job)
      tell(**done.pop)
    RUBY
    ticks = result[:profile].samples.select { |sample| sample.under?("Work#tick") }

    assert_operator result[:scopes], :<, 400
    assert_equal 10, ticks.map { |sample| sample.labels["hop3"] }.uniq.size
    ticks.each { |sample| assert_equal sample.labels["hop3"].to_i - 1, sample.labels["hop2"].to_i }
  end

  def test_a_continuation_closes_the_blocks_that_it_leaves_and_no_others
    result = told(<<~RUBY, flags: ["-W0"])
      Profiler.with_labels(before_the_library: 1) {}
      require "continuation"
      def inside = tick
      def outside = tick
      Profiler.start(interval: 1_000_000)
      callcc { |out| Profiler.with_labels(first: 1) { out.call } }
      Profiler.with_labels(outer: 1) do
        callcc { |out| Profiler.with_labels(left: 1) { Profiler.with_labels(left: 2) { out[] } } }
        inside
      end
      outside
      tell open: Profiler.label(probe: 1), profile: Profiler.stop
    RUBY
    keys = ->(name) { result[:profile].samples.select { _1.under?(name) }.flat_map { _1.labels.keys }.uniq }

    refute result[:open]
    assert_equal %w[outer], keys.call("Object#inside") - %w[state thread_id thread_name]
    assert_empty keys.call("Object#outside") - %w[state thread_id thread_name]
  end

  def test_a_stop_after_the_samplers_end_starts_no_timer
    result = assert_ruby(<<~RUBY)
      #{PRELUDE}
      Profiler.start(ticks: :cpu)
      $other = Profiler::Recording.start(ticks: :cpu)
      late = proc { Profiler.stop; print tick_timers }
      ObjectSpace.define_finalizer($first = Object.new, proc { ObjectSpace.define_finalizer($last = Object.new, late) })
    RUBY

    assert_equal "0", result.out
  end

  # Each frame collects as the stack unwinds, so one of them has room for that and none for the finalizer.
  def test_the_heaps_finalizer_is_silent_on_a_full_stack_and_comes_back
    result = assert_ruby(<<~'RUBY')
      Point = Struct.new(:x)
      def sink = begin; sink; rescue SystemStackError; GC.start(full_mark: false); raise if ($left -= 1).positive?; end
      Profiler.start(heap: true, allocations: 1)
      12.times { |locals| $left = 3; Fiber.new { eval("#{Array.new(locals) { "a#{_1} = 0; " }.join}sink") }.resume }
      200.times { Point.new }
      3.times { GC.start }
      print [$VERBOSE, ObjectSpace.each_object(Point).count < 10].inspect
    RUBY

    assert_equal ["[false, true]", ""], [result.out, result.err]
  end
end
