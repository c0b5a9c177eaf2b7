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
        hidden = ->(all) { all.grep(ObjectSpace::InternalObjectWrapper).select { %i[T_DATA T_ARRAY].include?(_1.type) } }
        level = hidden.call(ObjectSpace.reachable_objects_from_root.values.flatten(1))
        every = Profiler::Recording.start(allocations: 1)
        4.times { level = hidden.call(level.flat_map { ObjectSpace.reachable_objects_from(_1) || [] }) }
        every.discard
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

  # The signal comes from outside, so that it lands in a collection and its handler runs in the next finalizer.
  def test_what_a_trap_handler_raises_during_a_collection_is_not_lost
    result = told(<<~'RUBY')
      kept = Array.new(100_000) { Object.new }
      Profiler.start(heap: true)
      trapped = false
      trap("USR1") { trapped = true; raise IOError }
      tell ends: Array.new(4) {
        begin
          trapped = false
          spawn("sleep 0.02; kill -USR1 #{$$}")
          GC.start until trapped
          :lost
        rescue IOError
          :raised
        end
      }
    RUBY

    assert_equal [:raised] * 4, result[:ends]
  end

  def test_the_heaps_own_work_has_a_name_of_its_own
    result = told(<<~RUBY)
      Profiler.start(allocations: 1, heap: true, interval: 100)
      5.times { Array.new(20_000) { Object.new }; GC.start }
      tell profile: Profiler.stop
    RUBY

    assert_includes result[:profile].names, "Profiler::HeapTracking.call"
    assert_equal(0, result[:profile].total(:cpu, under: "Profiler::Sampler.start") { _1.under?("GC.start") })
  end

  def test_sampling_calls_neither_a_labels_methods_nor_an_extensions_size_function
    result = told(<<~RUBY)
      #{extension("host_calls")}
      calls = []
      value = Object.new
      %i[hash eql? to_s inspect].each { |name| value.define_singleton_method(name) { |*| calls << name; Thread.pass; name == :hash ? 1 : "text" } }
      Profiler.start(**EVERYTHING, allocations: 1, native: false)
      kept = Profiler.with_labels(value => value) { calls.clear; Array.new(2000) { sized_object } }
      tell profile: Profiler.stop, calls:, sized: times_sized
    RUBY

    assert_equal [[], 0], result.values_at(:calls, :sized)
    assert_operator result[:profile].total(:inuse_objects, class: "Object", text: "text"), :>=, 2000
  end

  def test_exceptions_keep_their_backtraces_and_causes_while_every_allocation_is_sampled
    result = told(<<~RUBY)
      fail_twice = -> { begin; descend(30) { {}.fetch(:key) }; rescue KeyError; raise IOError; end }
      run = -> { Array.new(100) { fail_twice.call rescue [$!.class, $!.cause.class, $!.cause.backtrace.size] }.uniq }
      plain = run.call
      Profiler.start(**EVERYTHING, allocations: 1, native: false)
      tell plain:, profiled: run.call
    RUBY

    assert_equal result[:plain], result[:profiled]
  end

  def test_an_exception_that_arrives_as_the_sampler_starts_or_stops_waits_its_turn
    result = told(<<~RUBY)
      sampler = Profiler.const_get(:Sampler)
      Profiler.run {}
      tell ends: %i[start stop].map { |name|
        interrupt = TracePoint.new(:c_return) { |point| Thread.current.raise(IOError) if point.method_id == name && sampler.then { _1 == point.self || _1 === point.self } }
        error = (interrupt.enable { Profiler.run(ticks: :cpu, labels: { name: }) { sleep 0.002 } } rescue $!.class)
        Profiler.export("\#{name}.pb.gz")
        [error, tick_timers]
      }
    RUBY

    assert_equal [[IOError, 0]] * 2, result[:ends]
    assert_predicate Pprof.read(File.join(dir, "stop.pb.gz")).total(:wall, name: "stop"), :positive?
  end

  # A time slice can end inside the heap's finalizer. A pause in its weak references makes it so.
  def test_a_child_runs_finalizers_though_another_thread_was_inside_ours
    result = told(<<~RUBY)
      Profiler.start(allocations: 1, heap: true)
      inside = Queue.new
      pause = Module.new { %i[[]= _id2ref].each { |name| define_method(name) { |*all| (inside.close; sleep 0.1) if Thread.current[:pause] && !inside.closed?; super(*all) } } }
      [ObjectSpace::WeakMap, ObjectSpace.singleton_class].each { _1.prepend(pause) }
      Thread.new { Thread.current[:pause] = true; (Array.new(2000) { Object.new }; GC.start) until inside.closed? }
      inside.pop
      runs = 0
      count = proc { runs += 1 }
      tell status: Process.wait2(fork { 100.times { ObjectSpace.define_finalizer(Object.new, count) }; 2.times { GC.start }; exit!(runs > 0) }).last.exitstatus
    RUBY

    assert_equal 0, result[:status]
  end
end
