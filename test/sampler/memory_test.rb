# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class MemoryTest < SamplerTest
  MAKERS = <<~RUBY
    Point = Struct.new(:x)
    def small(count) = count.times { Point.new(1) }
    LETTER = "x"
    def large(count) = count.times { LETTER * 100_000 }
    def leak(count) = count.times { ($kept ||= []) << LETTER * 1000 }
  RUBY

  def test_every_allocation_by_stack_line_class_and_label
    found = profile("Profiler.with_labels(job: 'x') { small 1000 }; large 400", "allocations: 1", setup: MAKERS)

    assert_equal %w[samples cpu wall alloc_objects alloc_space], found.types.keys
    assert_equal 1000, found.total(:alloc_objects, under: "Object#small", class: "Point", job: "x")
    assert_equal 400, texts(found, :alloc_objects, "large")
    assert_near 400 * 100_000, found.total(:alloc_space, under: "Object#large"), within: 0.005, slack: 0
    assert_equal(1000, found.total(:alloc_objects, class: "Point") { _1.frames.any? { |frame| frame.line == 2 } })
  end

  def test_an_allocation_in_compiled_code_has_its_line
    found = profile("5000.times { pair 1 }", "allocations: 1", setup: "def pair(item)\n  [item, item]\nend")

    assert_equal(5000, found.total(:alloc_objects, under: "Object#pair", class: "Array") { _1.frames.last.line == 2 })
  end

  def test_an_object_whose_own_memory_sets_off_a_gc_is_weighed_whole
    found = profile("5.times { 'x'.freeze * 40_000_000 }", "allocations: 1")

    assert_near 200_000_000, found.total(:alloc_space), slack: 0
  end

  def test_sampled_counts_estimate_the_true_total_and_no_loop_locks_on
    [true, 100].each do |allocations|
      result = told(<<~RUBY)
        def even = Object.new
        def odd = Object.new
        Profiler.start(allocations: #{allocations})
        before = GC.stat(:total_allocated_objects)
        1_000_000.times { even; odd }
        tell total: GC.stat(:total_allocated_objects) - before, profile: Profiler.stop
      RUBY
      found = result[:profile]

      assert_near result[:total], found.total(:alloc_objects), slack: 0
      assert_near 1_000_000, found.total(:alloc_objects, under: "Object#odd"), within: 0.4, slack: 0
      assert_includes 50..100_000, found.stats[:allocation_samples]
    end
  end

  def test_the_heap_shows_what_is_kept_and_not_what_is_garbage
    found = profile("leak 2000; large 100; small 5000", "allocations: 1, heap: true", setup: MAKERS)

    assert_equal 2000, texts(found, :inuse_objects)
    assert_near 2000 * 1041, found.total(:inuse_space, under: "Object#leak", class: "String"), slack: 0
    assert_operator found.total(:inuse_objects, class: "Point") + found.total(:inuse_objects, under: "Object#large"),
                    :<, 10
    assert(found.stats.values_at(:rss_start, :rss_end, :heap_start, :heap_end).all? { _1 > 100_000 })
  end

  def test_live_objects_carry_over_at_their_present_size
    result = told(<<~RUBY)
      #{MAKERS}
      recording = Profiler::Recording.start(allocations: 1, heap: true)
      Profiler.with_labels(round: 1) { leak 1000 }
      flushes = [recording.flush]
      $kept.each { |text| text << "z" * 9000 }
      GC.compact
      flushes << recording.snapshot << recording.flush
      $kept.pop(600) && nil
      $kept = $kept.map(&:itself)
      tell flushes: flushes << recording.stop
    RUBY
    totals = ->(type) { result[:flushes].map { |found| texts(found, type, round: "1") } }

    assert_equal [1000, 0, 0, 0], totals.call(:alloc_objects)
    assert_equal [1000, 1000, 1000], totals.call(:inuse_objects).first(3)
    assert_includes 400..410, totals.call(:inuse_objects).last
    assert_operator totals.call(:inuse_space)[2], :>, 10_000_000
  end

  def test_sampled_objects_are_not_kept_alive
    result = told(<<~RUBY)
      #{MAKERS}
      tell alive: [false, true].map { |heap|
        Profiler.start(allocations: 1, heap:)
        small 200
        2.times { GC.start }
        ObjectSpace.each_object(Point).count.tap { Profiler.stop }
      }
    RUBY

    assert_operator result[:alive].max, :<, 10
  end

  def test_a_flush_by_one_of_our_threads_forces_no_gc_and_shows_no_garbage
    result = told(<<~RUBY)
      #{MAKERS}
      recording = Profiler::Recording.start(allocations: 1, heap: true)
      flush = -> { Thread.new { Profiler.const_get(:Sampler).ignore_current_thread; recording.flush }.value }
      leak 100
      2.times { GC.start }
      GC.disable
      small 100
      count = GC.count
      tell profile: flush.call, collections: GC.count - count
    RUBY

    assert_equal 0, result[:collections]
    assert_equal [100, 0],
                 [texts(result[:profile], :inuse_objects), result[:profile].total(:inuse_objects, class: "Point")]
  end

  def test_past_max_memory_fewer_objects_stand_for_the_rest
    found = profile("leak 40_000", "allocations: 1, heap: true, max_memory: 2 << 20", setup: MAKERS)

    assert_near 40_000, found.total(:inuse_objects, under: "Object#leak"), within: 0.2, slack: 0
  end

  def test_recordings_with_and_without_allocations
    result = told(<<~RUBY)
      #{MAKERS}
      plain = Profiler::Recording.start
      mine = Profiler::Recording.start(threads: :current, allocations: 1)
      small 100
      mine = mine.stop
      small 100
      tell mine:, plain: plain.stop
    RUBY

    assert_equal 100, result[:mine].total(:alloc_objects, class: "Point")
    assert_empty(result[:plain].samples.select { |sample| sample.labels.key?("class") })
  end

  def test_stress_compaction_fork_exit_and_another_tracer
    assert_ruby(<<~RUBY)
      #{MAKERS}
      require "objspace"
      Profiler.start(allocations: 1, heap: true, out: "exit.pb.gz")
      ObjectSpace.trace_object_allocations { leak 100 }
      GC.stress = 1
      leak 10
      Class.new { def m = 1 }.new.m
      GC.stress = false
      GC.auto_compact = RUBY_VERSION >= "3.2" # Ruby bug 19051
      3.times { small 20_000; leak 100; GC.compact }
      Process.wait(fork { leak 10; Profiler.export("child.pb.gz") })
    RUBY
    kept = %w[exit child].map { texts(Pprof.read(File.join(dir, "#{_1}.pb.gz")), :inuse_objects) }

    assert_equal [410, 10], kept
  end

  # Another library's fork hook can run before ours, while nothing is being recorded.
  def test_a_collection_straight_after_a_fork_does_not_leave_the_childs_objects_held
    result = told(<<~RUBY)
      #{MAKERS}
      Process.singleton_class.prepend(Module.new { def _fork = super.tap { |pid| 2.times { GC.start } if pid.zero? } })
      Profiler.start(allocations: 1, heap: true)
      child = fork { small 200; 2.times { GC.start }; exit!(ObjectSpace.each_object(Point).count) }
      tell alive: Process.wait2(child).last.exitstatus
    RUBY

    assert_operator result[:alive], :<, 10
  end

  def test_only_the_live_heap_keeps_an_object_and_only_through_one_collection
    result = told(<<~RUBY)
      #{MAKERS}
      def survivors(**options)
        Profiler.start(allocations: 1, **options)
        GC.disable
        small 200
        Array.new(2) { GC.start || ObjectSpace.each_object(Point).count }.tap { Profiler.stop }
      end
      tell heap: survivors(heap: true), allocations: survivors
    RUBY

    assert_operator result[:heap].first, :>=, 200
    assert_operator [result[:heap].last, *result[:allocations]].max, :<, 10
  end

  def test_a_start_in_the_middle_of_a_collection_does_not_leave_objects_held
    result = told(<<~RUBY)
      #{MAKERS}
      kept = Array.new(300_000) { [] }
      Profiler.run(heap: true) {} # loads the code
      GC.start(immediate_mark: false, immediate_sweep: false)
      Profiler.start(allocations: 1, heap: true, threads: :current)
      state = GC.latest_gc_info(:state)
      Object.new until GC.latest_gc_info(:state) == :none
      small 200
      3.times { GC.start }
      tell state:, alive: ObjectSpace.each_object(Point).count
    RUBY

    assert_equal :marking, result[:state]
    assert_operator result[:alive], :<, 10
  end

  def test_a_collector_that_counts_no_full_collections_is_refused_for_the_heap_alone
    result = told(<<~RUBY)
      def GC.stat(key = nil) = key ? raise(ArgumentError, "unknown key") : { count: 1 }
      tell heap: (Profiler.start(heap: true) rescue $!.inspect), profile: Profiler.run(allocations: 1) { Object.new }
    RUBY

    assert_match(/UnsupportedError.*default garbage collector/, result[:heap])
    assert_predicate result[:profile].total(:alloc_objects), :positive?
  end

  def test_after_ractors_allocations_appear_or_the_profile_says_not
    found = profile(<<~RUBY, "allocations: 1, heap: true", setup: MAKERS, flags: ["-W0"])
      Array.new(10) { Ractor.new { Array.new(1000) { Object.new }.size } }.each { _1.respond_to?(:value) ? _1.value : _1.take }
      3.times { GC.start }
      small 100
    RUBY

    assert(found.total(:alloc_objects, class: "Point") == 100 || found.stats[:warning]&.include?("Ractor"))
  end

  def test_no_exception_is_lost_in_the_heaps_finalizer
    result = told(<<~RUBY)
      Profiler.start(allocations: 1, heap: true)
      Thread.report_on_exception = false
      tell ends: Array.new(5) { |index|
        started = Queue.new
        thread = Thread.new { started << 1; loop { Object.new } }
        started.pop
        thread.raise(IOError)
        (thread.join(20) ? :ended : :lost) rescue :raised
      }
    RUBY

    assert_equal [:raised] * 5, result[:ends]
  end

  private

  # A JIT allocates too, under whatever it is compiling, so this counts only what String#* made.
  def texts(found, type, maker = "leak", **labels)
    found.total(type, under: "Object##{maker}", class: "String", **labels) { |sample| sample.leaf == "String#*" }
  end
end
