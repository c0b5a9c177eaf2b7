# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Exceptions, finalizers and reflection mean what they would with no profiler.
class MeaningTest < SafetyTest
  def test_an_exception_that_arrives_during_a_start_leaves_nothing_running
    result = told(<<~RUBY)
      value = Object.new
      def value.to_s = Thread.new { Thread.main.raise(IOError) }.join && "raised"
      tell error: (Profiler.run(labels: { value: }) { sleep } rescue $!.class), running: Profiler.running?
    RUBY

    assert_equal({ error: IOError, running: false }, result)
  end

  def test_no_timeout_is_lost_in_the_profilers_own_calls
    result = told(<<~RUBY)
      require "timeout"
      recording = Profiler::Recording.start(**EVERYTHING, native: false, allocations: 5)
      calls = [-> { recording.flush.to_pprof }, -> { Profiler.run { count 100 } }, -> { Thread.new {}.join },
               -> { Profiler.with_labels(a: +"b") { Fiber.new { +"x" }.resume } }]
      ends = calls.flat_map { |call| Array.new(5) { Timeout.timeout(0.002) { loop { call.call; Thread.pass } } rescue $!.class.name } }
      tell ends: ends.uniq, running: [recording.running?, Profiler.running?]
    RUBY

    assert_equal({ ends: ["Timeout::Error"], running: [true, false] }, result)
  end

  def test_a_finalizer_runs_only_for_its_own_object
    result = told(<<~RUBY)
      Profiler.start(allocations: 1, heap: true)
      runs = 0
      original = Object.new
      3.times { GC.start }
      kept = original.dup
      ObjectSpace.define_finalizer(kept, proc { runs += 1 })
      Thread.new { 100.times { original.dup } }.join
      3.times { GC.start }
      tell runs:
    RUBY

    assert_equal 0, result[:runs]
  end

  def test_every_object_can_still_be_looked_at
    result = told(<<~RUBY)
      require "objspace"
      Profiler.start(**EVERYTHING, native: false)
      Profiler::Recording.start(threads: :current).finish
      Profiler.with_labels(a: +"b") do
        churn 0.005
        ObjectSpace.each_object(Object) { |object| object.class.name && ObjectSpace.memsize_of(object) }
        ObjectSpace.reachable_objects_from_root
        File.open(File::NULL, "w") { |null| ObjectSpace.dump_all(output: null) }
      end
      tell profile: Profiler.stop
    RUBY

    assert_predicate result[:profile].total(:cpu, a: "b"), :positive?
  end

  def test_a_tracer_sees_the_same_calls
    result = told(<<~RUBY)
      trace = lambda do
        calls = []
        TracePoint.new(:call, :c_call) { |point| calls << point.method_id }.enable do
          200.times { Fiber.new { count 300 }.resume }
        end
        calls.tally
      end
      plain = Profiler.with_labels(a: 1, &trace)
      Profiler.start(**EVERYTHING, heap: false)
      tell plain:, profiled: Profiler.with_labels(a: 1, &trace)
    RUBY

    assert_equal result[:plain], result[:profiled]
  end

  def test_labels_and_a_first_start_work_beside_a_ractor
    result = told(<<~RUBY, flags: ["-W0"])
      Ractor.new { Ractor.receive }
      tell value: Profiler.with_labels(a: 1) { :ran }, profile: Profiler.run { spin 0.03 }
    RUBY

    assert_equal :ran, result[:value]
    assert_predicate result[:profile].total(:cpu, under: /spin/), :positive?
  end

  def test_a_continuation_can_leave_and_enter_a_scope
    result = told(<<~RUBY, flags: ["-W0"])
      require "continuation"
      Profiler.start(**EVERYTHING, native: false, threads: :current)
      passes = 0
      again = Profiler.with_labels(a: 1) { callcc(&:itself).tap { spin 0.0003 } }
      again.call(again) if (passes += 1) < 20
      callcc { |out| Profiler.with_labels(b: 1) { out.call } }
      tell passes:, profile: Profiler.stop
    RUBY

    assert_equal 20, result[:passes]
  end
end
