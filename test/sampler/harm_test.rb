# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# What must look the same to the program with the profiler on.
class HarmTest < SamplerTest
  def test_no_wait_in_the_kernel_is_interrupted
    need_linux_build
    result = told(<<~RUBY)
      #{extension("host_calls")}
      cases = [[:auto, true], [:auto, false], [:cpu, true], [:cpu, false]]
      cases << [:monotonic, true] if Profiler.features[:gvl_states]
      interrupted = cases.select do |ticks, release_gvl|
        Profiler.start(ticks:, interval: 100)
        Array.new(20) { spin 0.0003; interrupted_poll(2, release_gvl) }.any?.tap { Profiler.stop }
      end
      Profiler.start(ticks: :monotonic)
      tell interrupted:, monotonic: interrupted_poll(1000, false)
    RUBY

    assert_equal({ interrupted: [], monotonic: true }, result)
  end

  def test_a_wait_that_holds_the_gvl_is_charged_to_its_caller
    found = profile("caller_of_poll; innocent", setup: <<~RUBY)
      #{extension("host_calls")}
      def innocent = spin(0.03)
      def caller_of_poll = (spin(0.03); interrupted_poll(200, false); spin(0.03))
    RUBY

    assert_operator found.total(:wall, under: "Object#caller_of_poll", state: "blocked"), :>, 190 * MS
  end

  # It goes on until the guard has been needed, so it proves something however rare the fault is.
  def test_stacks_are_read_safely_while_environments_move_to_the_heap
    need :signal_capture
    result = told(<<~RUBY)
      def once = yield
      recording = Profiler::Recording.start(interval: 100)
      deadline = cpu_now + 20_000_000_000
      abandoned = 0
      while abandoned < 2 && cpu_now < deadline
        eval("20_000.times { class Foo; once { once { once { proc { 1 } } } }; end }")
        abandoned += recording.flush.stats[:abandoned_walks]
      end
      tell abandoned:
    RUBY

    assert_operator result[:abandoned], :>=, 2
  end

  def test_a_real_crash_is_reported_as_ever
    result = run_ruby("#{extension("host_calls")}; Profiler.start(capture: :#{capture}); crash(8)", rlimit_core: 0)

    assert_match(/\[BUG\] Segmentation fault at 0x0+8\b/, result.err.scrub)
    assert_predicate result.status, :signaled?
  end

  def test_running_out_of_machine_stack_still_raises
    result = told(<<~RUBY)
      deep = 100_000.times.inject([]) { |inner, _| [inner] }
      Profiler.start(interval: 100, capture: :#{capture})
      tell errors: Array.new(100) { Fiber.new { begin; Marshal.dump(deep); rescue SystemStackError; :rescued; end }.resume }
    RUBY

    assert_equal [:rescued] * 100, result[:errors]
  end

  def test_gc_stress
    found = profile(<<~RUBY, "interval: 100, gc: :inline, timeline: true")
      GC.stress = true
      Profiler.with_labels(job: +"stress") { Thread.new { eval("Fiber.new { 1.to_s }.resume") }.join }
      GC.stress = 1
      Profiler::Recording.start(threads: :current).tap { sleep 0.002 }.stop
      GC.stress = false
    RUBY

    assert_predicate found.total(:wall, state: "gc", job: "stress"), :positive?
  end

  def test_compaction_moves_nothing_that_samples_refer_to
    found = profile(<<~'RUBY', "interval: 100, capture: :#{capture}")
      GC.auto_compact = RUBY_VERSION >= "3.2" # Ruby bug 19051
      10.times do |index|
        kept = Array.new(20_000) { "x" * 30 }.each_slice(7).map(&:first)
        Profiler.with_labels(round: "round #{index}") { Class.new { class_eval("def m#{index} = sleep(0.01)") }.new.send("m#{index}") }
        index.even? ? GC.compact : GC.start
      end
    RUBY

    10.times do |index|
      assert_predicate found.total(:wall, under: "#<Class>#m#{index}", round: "round #{index}"), :positive?
    end
  end

  def test_no_exception_or_kill_is_lost
    result = told(<<~RUBY)
      Profiler.start(interval: 100)
      Thread.report_on_exception = false
      ends = Array.new(40) do |index|
        started = Queue.new
        thread = Thread.new { started << 1; loop { Profiler.with_labels(a: 1) { count 50 }; Thread.pass } }
        started.pop
        index.even? ? thread.raise(IOError) : thread.kill
        (thread.join(20) ? :killed : :lost) rescue :raised
      end
      tell ends:
    RUBY

    assert_equal %i[raised killed] * 20, result[:ends]
  end

  def test_threads_that_exist_at_the_start_but_have_not_run_yet
    result = told(<<~RUBY)
      threads = Array.new(20) { Thread.new { :ran } }
      spin 0.02
      Profiler.start(interval: 100)
      spin 0.005
      tell values: threads.map(&:value) + Array.new(20) { Thread.new { spin 0.001; Thread.current.kill }.join && :ran }
    RUBY

    assert_equal [:ran] * 40, result[:values]
  end

  def test_a_deadlock_is_still_reported
    assert_match(/No live threads left/, run_ruby("Profiler.start; Queue.new.pop").err)
  end

  def test_other_ractors_run_and_are_left_out
    found = profile(<<~RUBY, "interval: 100", flags: BUSY_RACTOR_FLAGS)
      ractors = Array.new(2) { Ractor.new { 50.times { Array.new(2000) { "x" * 50 } } } }
      spin 0.03
      ractors.each { |ractor| ractor.respond_to?(:value) ? ractor.value : ractor.take }
      ractors.clear
      3.times { GC.start }
      churn 0.1
    RUBY

    assert_equal ["main"], found.samples.map { |sample| sample.labels["thread_name"] }.uniq
    assert_near found.duration_nanos, found.total(:wall)
  end

  private

  def capture = feature?(:signal_capture) ? :signal : :job
end
