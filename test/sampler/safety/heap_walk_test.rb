# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# What a walk of the heap must leave as it was.
class HeapWalkTest < SafetyTest
  COUNT = <<~RUBY
    class Kept; end
    def kept(heap = Profiler.heap_snapshot) = heap.total(:retained_objects, labels: { class: "Kept" })
    Profiler.heap_snapshot.total
  RUBY

  def test_no_method_of_the_programs_is_called_and_nothing_is_printed
    result = assert_ruby(<<~RUBY, flags: ["-w"])
      Profiler.heap_snapshot
      $calls = []
      module Spy
        %i[name to_s inspect hash eql? == class instance_variables members size length each keys [] const_missing
           respond_to? method_missing thread_variables thread_variable_get source_location constants].each do |name|
          define_method(name) { |*| $calls << name }
        end
      end
      SPIES = [Object, Array, Hash, String, Struct.new(:a), Module].map { Class.new(_1) { include Spy }.extend(Spy).new }
      Named = Class.new.extend(Spy)
      OLD = [BasicObject.new, proc {}.extend(Spy), Named.new, Class.allocate, Fiber.allocate, Time.allocate].freeze
      Object.deprecate_constant(:OLD)
      Thread.current[:a] = Thread.current.extend(Spy)
      alias $aliased $never_set
      $calls.clear
      Profiler.heap_snapshot
      Profiler.run(retainers: true) { SPIES.dup }
      p $calls, $VERBOSE
    RUBY

    assert_equal ["[]\ntrue\n", ""], [result.out, result.err]
  end

  def test_the_collector_is_left_as_it_was_whatever_it_is_doing
    slow!
    found = told(<<~RUBY)
      #{COUNT}
      KEPT = Array.new(500) { Array.new(20) { +"gone" } && Kept.new }
      counts = [GC.start(immediate_mark: false, immediate_sweep: false), GC.start(immediate_sweep: false)].map { kept }
      GC.compact
      counts << kept
      GC.stress = true
      stressed = Profiler.heap_snapshot
      GC.stress = false
      was_on = !GC.disable
      counts << kept << kept(stressed)
      was_off = GC.enable
      GC.verify_internal_consistency
      tell counts:, was_on:, was_off:
    RUBY

    assert_equal({ counts: [500] * 5, was_on: true, was_off: true }, found)
  end

  def test_weak_references_hold_nothing_and_a_walk_keeps_nothing_alive
    found = told(<<~RUBY)
      #{COUNT}
      require "weakref"
      MAP = ObjectSpace::WeakMap.new
      GC.disable
      recording = Profiler::Recording.start(retainers: true, allocations: 1)
      REFERENCES = Thread.new { Array.new(500) { WeakRef.new(MAP[Kept.new] = Kept.new) } }.value
      held = kept
      recording.snapshot
      GC.enable
      3.times { GC.start }
      tell held:, after: kept, alive: REFERENCES.count(&:weakref_alive?)
    RUBY

    found.each { |name, count| assert_operator count, :<, 20, name }
  end

  def test_what_extensions_and_fibers_hold_is_found
    found = told(<<~RUBY)
      #{COUNT}
      %w[stringio strscan zlib monitor date].each { require _1 }
      class Text < String; end
      $io = StringIO.new(Text.new("x"))
      $others = [StringScanner.new("a"), Zlib::Deflate.new, Monitor.new, Date.new, binding, method(:kept), $stdout.dup,
                 [StringIO, StringScanner, Zlib::Inflate, Regexp, Enumerator, IO, Range].map(&:allocate), "a".match(/a/)]
      $fibers = Array.new(300) { Fiber.new { Kept.new.then { Fiber.yield || _1 } } }
      $fibers.first(200).each(&:resume).first(100).each { _1.resume(true) }
      heap = Fiber.new { Thread.new { Profiler.heap_snapshot }.value && Profiler.heap_snapshot }.resume
      tell heap:, resumed: $fibers[100, 100].map { _1.resume.class.name }.tally
    RUBY

    assert_equal 1, found[:heap].total(:retained_objects, under: "$io", class: "Text")
    assert_equal 100, found[:heap].total(:retained_objects, under: "$fibers", class: "Kept")
    assert_equal({ "Kept" => 100 }, found[:resumed])
  end

  def test_from_a_trap_a_finalizer_and_a_nearly_full_stack
    found = told(<<~RUBY)
      seen = Queue.new
      trap("USR1") { seen << Profiler.heap_snapshot.class.name }
      Process.kill(:USR1, $$)
      trapped = seen.pop
      finalizer = proc { seen << Profiler.heap_snapshot.class.name if seen.empty? }
      10.times { ObjectSpace.define_finalizer(Object.new, finalizer) }
      GC.start
      def sink
        [1].each { return sink }
      rescue SystemStackError
        Profiler.heap_snapshot
      end
      tell classes: [trapped, seen.pop, Fiber.new { sink }.resume.class.name], collects: !GC.enable && !GC.start
    RUBY

    assert_equal({ classes: ["Profiler::Profile"] * 3, collects: true }, found)
  end

  def test_too_little_memory_raises_and_the_process_goes_on
    slow!
    found = told(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}
      #{COUNT}
      KEPT = Array.new(50_000) { Kept.new }
      refuse_memory(0, 0)
      Profiler.heap_snapshot
      requests = refuse_memory(0, 0)
      ends = (0...requests).step(Integer(ENV.fetch("SAFETY_STEP", 5))).to_a.product([1, 1 << 40]).map do |granted, count|
        refuse_memory(granted, count)
        Profiler.heap_snapshot.tap { refuse_memory(0, 0) }.then { kept(_1) }
      rescue NoMemoryError
        :refused
      end
      refuse_memory(0, 0)
      tell ends: ends.uniq, disabled: GC.enable, after: kept
    RUBY

    assert_equal [[:refused], false, 50_000], [found[:ends] - [50_000], found[:disabled], found[:after]]
  end

  def test_beside_a_ractor_a_walk_is_refused
    found = told(<<~RUBY)
      Warning[:experimental] = false
      recording = Profiler::Recording.start(retainers: true, allocations: 1)
      KEPT = Array.new(100) { Object.new.freeze }
      Ractor.new { sleep }
      attempts = [-> { Profiler.heap_snapshot }, -> { Profiler.start(retainers: true) }]
      tell errors: attempts.map { _1.call rescue "\#{$!.class}: \#{$!.message}" }, heap: recording.stop
      exit!(0)
    RUBY

    found[:errors].each { assert_match(/\AProfiler::UnsupportedError: .*Ractors/, _1) }
    assert_match(/no retainers/, found[:heap].stats[:warning])
    assert_operator found[:heap].total(:inuse_objects), :>=, 100
  end

  def test_under_another_collector_a_walk_is_refused
    result = run_ruby("def GC.stat = { count: 1 }; Profiler.heap_snapshot")

    assert_match(/needs Ruby's default garbage collector.*UnsupportedError/, result.err)
  end
end
