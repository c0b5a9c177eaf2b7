# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Signal handlers, the stacks that they run on, and others who want the same signals.
class FaultsTest < SafetyTest
  # Makes a walk in the handler fault, some tens of times a second.
  MOVING_ENVIRONMENTS = <<~RUBY
    def once = yield
    def move_environments(seconds)
      stop = cpu_now + (seconds * 1e9)
      eval("(1000.times { class Foo; once { once { once { proc { 1 } } } }; end }) while cpu_now < stop")
    end
  RUBY

  def test_whoever_takes_sigsegv_later_sees_no_fault_of_ours
    result = told(<<~RUBY)
      #{extension("signal_stacks")}; #{MOVING_ENVIRONMENTS}
      Profiler.start(**EVERYTHING)
      take_faults
      move_environments 0.4
      tell faults: faults_seen, profile: Profiler.stop
    RUBY

    assert_equal 0, result[:faults]
    assert_predicate result[:profile].total(:cpu, under: /move_environments/), :positive?
  end

  def test_whoever_took_sigsegv_before_or_after_still_gets_real_faults
    result = told(<<~RUBY)
      #{extension("signal_stacks")}
      deep = 100_000.times.inject([]) { |inner, _| [inner] }
      tell seen: [%i[take start], %i[start take]].map { |steps|
        Process.wait2(fork do
          steps.each { |step| step == :take ? take_faults : Profiler.start(interval: 100, native: linux_build?) }
          Fiber.new { begin; Marshal.dump(deep); rescue SystemStackError; exit!(10 + faults_seen); end }.resume
        end).last.exitstatus
      }
    RUBY

    assert_equal [11, 11], result[:seen]
  end

  def test_the_handler_leaves_room_on_the_signal_stack
    result = told(<<~RUBY)
      #{extension("signal_stacks")}; #{MOVING_ENVIRONMENTS}
      Profiler.start(**EVERYTHING)
      spin 0.02
      size = paint_signal_stack
      descend(500) { move_environments 0.1; churn 0.1 }
      tell size:, untouched: untouched_signal_stack
    RUBY

    assert_includes 2048...result[:size], result[:untouched]
  end

  def test_a_killed_thread_gets_no_tick_on_a_signal_stack_that_was_freed
    result = told(<<~RUBY)
      #{extension("signal_stacks")}
      Profiler.start(interval: 100)
      threads = Array.new(2) { Thread.new { watch_native_exit; sleep } }
      Thread.pass until threads.all?(&:stop?)
      threads.first.kill
      threads.last.raise(IOError)
      sleep 0.02 until native_exits.first == 2
      tell ticked: native_exits.last
    RUBY

    assert_equal 0, result[:ticked]
  end

  def test_running_out_of_machine_stack_inside_the_allocation_hook_raises
    skip "before Ruby 4.0, any allocation hook can hang this program" if RUBY_VERSION < "4"

    result = told(<<~'RUBY')
      data = "\x04\b#{"[\x06" * 100_000}0"
      def pad(depth, &block) = depth.zero? ? yield : [1].each { break pad(depth - 1, &block) }
      GC.disable
      Profiler.start(allocations: 1)
      tell errors: Array.new(10) { |depth| Fiber.new { pad(depth) { begin; Marshal.load(data); rescue SystemStackError; :rescued; end } }.resume }
    RUBY

    assert_equal [:rescued] * 10, result[:errors]
  end

  def test_other_signals_are_neither_taken_nor_lost
    result = told(<<~RUBY)
      names = %w[PROF ALRM USR1 CHLD IO]
      seen = Queue.new
      names.each { |name| trap(name) { seen << name } }
      Profiler.start(**EVERYTHING)
      tell names:, seen: Array.new(20) { names.map { |name| Process.kill(name, $$); spin 0.0003; seen.pop } }.uniq, more: seen.size
    RUBY

    assert_equal [[result[:names]], 0], result.values_at(:seen, :more)
  end

  def test_a_directory_always_lists_whole
    result = told(<<~'RUBY')
      300.times { |index| File.write("entry#{index}", "") }
      Profiler.start(**EVERYTHING)
      tell sizes: Array.new(200) { Dir.glob("entry*").size }.uniq
    RUBY

    assert_equal [300], result[:sizes]
  end

  def test_ticks_may_arrive_while_a_scope_gains_labels
    need :signal_capture
    result = told(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}
      more = (1..30).to_h { |key| [:"key\#{key}", "value"] }
      Profiler.start(interval: 100, capture: :signal)
      linger_in_realloc(true)
      stop = cpu_now + 150_000_000
      Profiler.with_labels(first: "x") { Profiler.label(more) } while cpu_now < stop
      linger_in_realloc(false)
      tell profile: Profiler.stop
    RUBY

    assert_predicate result[:profile].total(:cpu, key30: "value"), :positive?
  end

  def test_an_unwind_that_outlasts_the_interval_does_not_stop_the_program
    need_linux_build
    result = told(<<~RUBY)
      #{extension("host_calls")}
      Profiler.start(interval: 100, native: true, ticks: :monotonic)
      200.times { hard_to_unwind(300_000, false) }
      Profiler.stop
      Profiler.start(interval: 100, native: true)
      200.times { hard_to_unwind(300_000, true) }
      tell samples: Profiler.stop.stats[:samples]
    RUBY

    assert_predicate result[:samples], :positive?
  end

  def test_compiled_methods_may_be_redefined_under_the_ticks
    result = told(<<~'RUBY', flags: jit == "yjit" ? ["--yjit-call-threshold=1"] : [])
      owner = Class.new { def run = Array.new(300) { tiny(_1) }.sum }
      Profiler.start(**EVERYTHING, native: false)
      sums = Array.new(300) { |index| owner.class_eval("def tiny(at) = (Work.tick if at == 299; #{index})", "tiny.rb", 7) && owner.new.run / 300 }
      tell sums:, profile: Profiler.stop
    RUBY
    frames = result[:profile].samples.flat_map(&:frames).select { |frame| frame.name.include?("#tiny") }

    assert_equal [*0...300], result[:sums]
    refute_empty frames
    assert_empty frames.map(&:line) - [0, 7]
  end

  def test_a_late_signal_finds_the_handler_still_there
    result = told(<<~RUBY)
      masks = -> { File.read("/proc/self/status").scan(/^Sig(?:Blk|Ign|Cgt):.*/) }
      during = nil
      Profiler.run(**EVERYTHING, native: false) { spin 0.002; during = masks.call }
      Process.kill(:URG, $$)
      tell during:, after: masks.call
    RUBY

    assert_equal result[:during], result[:after]
  end

  def test_ticks_inside_another_handler_are_skipped
    need :perf_ticks
    result = told("#{extension("signal_stacks")}; tell profile: Profiler.run { compute_on_signal_stack }")

    assert_operator result[:profile].stats[:skipped_ticks], :>, 2 * result[:profile].stats[:samples]
  end

  def test_no_stack_is_read_during_a_collection
    need :perf_ticks
    found = told(<<~RUBY)[:profile]
      kept = Array.new(200_000) { Object.new }
      tell profile: Profiler.run(native: true) { 10.times { GC.start } }
    RUBY

    assert_operator found.total(:samples, state: "gc"), :>, found.total(:samples, state: "running")
  end
end
