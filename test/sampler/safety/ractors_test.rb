# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Ractors run unharmed, and a profile says what they cost it.
class RactorsTest < SafetyTest
  # Before Ruby 4.0, collecting a Ractor turns the VM's hooks off. A thread's stack is gone with the thread.
  ENDED_RACTORS = <<~RUBY
    GC.disable
    Thread.new { 3.times { outcome(Ractor.new { 1 }) } }.join
    Thread.pass until Ractor.count == 1
  RUBY

  # Under any allocation hook, this frees live objects on Ruby 3.4 within a few rounds.
  def test_ractors_that_collect_while_others_allocate
    result = told(<<~RUBY, flags: BUSY_RACTOR_FLAGS)
      def intact? = Array.new(100) { |index| [index.to_s, proc { index }] }.all? { |text, block| text == block.call.to_s }
      Profiler.start(**EVERYTHING, allocations: 1, native: false)
      kept = []
      checks = Array.new(RUBY_VERSION < "3.4" ? 1 : 4) do
        kept << Array.new(4) { Ractor.new { Array.new(5) { GC.start(full_mark: false, immediate_sweep: false) if RUBY_VERSION >= "3.4"; intact? } } }
        [Array.new(5) { intact? }, kept.last.map { outcome(_1) }]
      end
      tell checks: checks.flatten.uniq, profile: Profiler.stop
    RUBY

    assert_equal [true], result[:checks]
    assert_equal !feature?(:allocations_with_ractors), warning(result[:profile]).include?("allocations were not")
  end

  # The hook for a thread's end asks for its name, and a time slice can end there.
  def test_a_ractor_may_start_here_or_in_a_child_while_a_thread_is_inside_one_of_our_hooks
    result = told(<<~RUBY)
      Thread.prepend(Module.new { def name = (self[:inside]&.then { _1.close; sleep 0.1 }; super) })
      Profiler.start(allocations: 100)
      hold_up = -> { Queue.new.tap { |inside| Thread.new { Thread.current[:inside] = inside } }.pop }
      hold_up.call
      child = Process.wait2(fork { exit!(outcome(Ractor.new { 3 })) }).last.exitstatus
      hold_up.call
      tell child:, here: outcome(Ractor.new { 3 })
    RUBY

    assert_equal({ child: 3, here: 3 }, result)
  end

  def test_allocations_are_refused_beside_a_ractor_where_they_would_crash
    result = told(<<~RUBY)
      Ractor.new { Ractor.receive }
      tell started: (Profiler.start(allocations: true) rescue $!.class.name)
    RUBY

    assert_equal feature?(:allocations_with_ractors) || "Profiler::UnsupportedError", result[:started]
  end

  def test_a_ractor_that_ended_before_the_start_costs_no_allocation_unreported
    result = told(<<~RUBY)
      #{ENDED_RACTORS}
      Point = Struct.new(:x)
      recording = Profiler::Recording.start(allocations: 1)
      tell flushes: Array.new(2) { 3.times { GC.start }; 100.times { Point.new }; recording.flush }
    RUBY

    result[:flushes].each do |found|
      assert_equal found.total(:alloc_objects, class: "Point") != 100, warning(found).include?("stopped reporting")
    end
  end

  # The corruption that the hook risks is too rare to wait for. With ticks blocked, only the hook could see a pause.
  def test_the_gc_hook_is_off_beside_a_ractor_and_a_timeline_says_so
    result = told(<<~RUBY)
      #{extension("sandbox")}; block_urg(true)
      def collect = Profiler.with_labels(late: "yes") { 3.times { GC.start } }
      recordings = [false, true].map { |timeline| Profiler::Recording.start(timeline:, interval: 1_000_000, ticks: :cpu) }
      ractor = Ractor.new { Ractor.receive }
      collect
      tell profiles: recordings.map(&:stop), later: Profiler.run(interval: 1_000_000, ticks: :cpu) { collect }
    RUBY

    assert_equal([false, true], result[:profiles].map { |found| warning(found).include?("GC pauses") })
    [*result[:profiles], result[:later]].each { |found| assert_equal 0, found.total(:wall, state: "gc", late: "yes") }
  end

  def test_ticks_still_find_gc_beside_a_ractor
    result = told(<<~RUBY)
      kept = Array.new(300_000) { Object.new }
      ractor = Ractor.new { Ractor.receive }
      tell profile: Profiler.run { 10.times { GC.start } }
    RUBY

    assert_operator result[:profile].total(:cpu, state: "gc"), :>, result[:profile].total(:cpu) / 2
  end

  # Before Ruby 4.0, collecting the Ractors turns the GC hook off in the middle of a pause.
  def test_work_after_a_collected_ractor_is_not_gc_and_a_timeline_says_what_it_lost
    result = told(<<~RUBY)
      #{ENDED_RACTORS}
      Profiler.start(timeline: true)
      3.times { GC.start }
      Profiler.with_labels(step: "computing") { spin 0.1 }
      Profiler.with_labels(step: "collecting") { 10.times { GC.start } }
      tell profile: Profiler.stop
    RUBY
    found = result[:profile]

    assert_operator found.total(:cpu, state: "gc", step: "computing"), :<, 20 * MS
    assert_operator found.total(:cpu, state: "running"), :>, 80 * MS
    assert_predicate found.total(:cpu, state: "gc"), :positive?
    assert_empty warning(found) if feature?(:allocations_with_ractors)
  end

  def test_with_no_tick_to_notice_a_lost_hook_the_thread_is_not_left_in_gc
    totals = told(<<~RUBY)[:totals]
      #{ENDED_RACTORS}
      #{extension("sandbox")}; block_urg(true)
      recording = Profiler::Recording.start(timeline: true, interval: 1_000_000)
      GC.start
      spin 0.2
      tell totals: recording.totals
    RUBY

    assert_operator totals[:running], :>, 190 * MS
  end

  def test_what_is_public_or_hooked_does_no_harm_in_another_ractor
    result = told(<<~RUBY)
      Profiler.start(threads: :current)
      ractor = Ractor.new(name: "other") do
        RubyVM::YJIT.enable if defined?(RubyVM::YJIT.enable) && RubyVM::YJIT.enabled?
        [Profiler.with_labels(job: "x") { :ran }, Profiler.label(job: "x"), Thread.new { 1 }.value, Thread.start { 2 }.value,
         trap("URG", "DEFAULT"), Profiler.running?, Profiler.stop, Profiler.features[:perf_ticks], (Profiler.start rescue $!.class)]
      end
      tell place: ractor.inspect, outcome: outcome(ractor), running: Profiler.running?
    RUBY

    assert_equal [:ran, false, 1, 2, "SYSTEM_DEFAULT", false, nil, false, Profiler::UnsupportedError], result[:outcome]
    assert_match(/ other script\.rb:\d+ /, result[:place])
    assert result[:running]
  end

  private

  def warning(profile) = profile.stats[:warning].to_s

  def told(script, flags: ["-W0"])
    super("def outcome(ractor) = ractor.respond_to?(:value) ? ractor.value : ractor.take\n#{script}", flags:)
  end
end
