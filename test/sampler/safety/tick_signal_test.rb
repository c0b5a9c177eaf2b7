# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Ticks are ours, every other SIGURG is the program's, and losing ticks is never silent.
class TickSignalTest < SafetyTest
  CLOSE_PERF_EVENTS = <<~RUBY
    Dir.glob("/proc/self/fd/*").each { IO.for_fd(File.basename(_1).to_i, "r+").close if (File.readlink(_1) rescue "").include?("perf") }
  RUBY

  { before: "%<trap>s; Profiler.start(interval: 100)", after: "Profiler.start(interval: 100); %<trap>s",
    between: "Profiler.run {}; %<trap>s; Profiler.start(interval: 100)" }.each do |moment, steps|
    define_method(:"test_a_trap_set_#{moment}_gets_its_signal_and_no_tick") do
      result = told(<<~RUBY)
        count = 0
        #{format(steps, trap: 'old = trap("URG") { count += 1 }')}
        spin 0.1
        Process.kill("URG", $$)
        sleep 0.001 while count.zero?
        tell profile: Profiler.stop, count:, old:
      RUBY

      assert_equal [1, "SYSTEM_DEFAULT", nil], [*result.values_at(:count, :old), result[:profile].stats[:warning]]
      assert_predicate result[:profile].total(:samples, under: "Work#spin"), :positive?
    end
  end

  def test_every_way_to_trap_while_other_threads_compute
    result = told(<<~RUBY)
      require "zlib"
      noise = Random.new(1).bytes(200_000)
      count = 0
      Profiler.start(interval: 100)
      Thread.new { loop { Zlib.deflate(noise) } }
      50.times do
        [[Signal, :URG], [Kernel, "SIGURG"], [self, Signal.list["URG"]]].each do |owner, name|
          owner.send(:trap, name) { count += 1 }
          spin 0.0002
        end
        Thread.pass
      end
      tell count:
    RUBY

    assert_equal 0, result[:count]
  end

  def test_sampling_goes_on_when_a_worker_resets_every_signal
    %w[DEFAULT SYSTEM_DEFAULT IGNORE].each do |command|
      found = told(<<~RUBY)[:profile]
        Profiler.start
        Process.wait(fork do
          Signal.list.each_key { |name| trap(name, "#{command}") rescue nil }
          spin 0.1
          tell profile: Profiler.stop
        end)
      RUBY

      assert_nil found.stats[:warning]
      assert_predicate found.total(:samples, under: "Work#spin"), :positive?
    end
  end

  def test_trap_returns_raises_and_hides_as_before
    result = told(<<~RUBY)
      probe = -> { [trap("URG", "IGNORE"), trap("URG", "DEFAULT"), (trap("URG") rescue $!.class), (trap("NO", "") rescue $!.class), respond_to?(:trap)] }
      plain = probe.call
      Profiler.start
      tell plain:, profiled: probe.call
    RUBY

    assert_equal result[:plain], result[:profiled]
  end

  def test_a_handler_from_c_is_noticed_and_still_gets_its_own_signals
    result = told(<<~RUBY)
      #{extension("sandbox")}
      recording = Profiler::Recording.start
      take_urg
      spin 0.02
      first = recording.flush
      seen = urgs_seen
      spin 0.1
      Process.kill("URG", $$)
      tell first:, later: urgs_seen - seen, second: recording.stop
    RUBY

    assert_match(/took over SIGURG/, result[:first].stats[:warning])
    assert_equal [1, nil], [result[:later], result[:second].stats[:warning]]
    assert_predicate result[:second].total(:samples, under: "Work#spin"), :positive?
  end

  def test_time_with_the_signal_blocked_goes_to_no_method
    need :perf_ticks
    found = told(<<~RUBY)[:profile]
      #{extension("sandbox")}
      def before = spin(0.03)
      tell profile: Profiler.run { before; block_urg(true); spin 0.5; block_urg(false); spin 0.01 }
    RUBY

    assert_match(/no tick arriving/, found.stats[:warning])
    assert_operator found.total(:cpu, under: "(not sampled)"), :>, 0.6 * found.total(:cpu)
    assert_sampled 30 * MS, found.total(:cpu, under: "Object#before")
  end

  def test_ticks_come_back_after_the_program_closes_their_descriptor
    need :perf_ticks
    result = told(<<~RUBY)
      recording = Profiler::Recording.start
      #{CLOSE_PERF_EVENTS}
      tell flushes: Array.new(2) { spin 0.15; recording.flush }
    RUBY
    lost, regained = result[:flushes]

    assert_match(/no tick arriving/, lost.stats[:warning])
    assert_sampled 150 * MS, regained.total(:cpu, under: "Work#spin")
  end

  # Beside a rival for its CPU, a thread that keeps reading its CPU clock is seldom there for the kernel's tick, so the
  # kernel counts little of its time as the user's.
  def test_lost_ticks_are_noticed_on_a_busy_machine
    need :perf_ticks
    result = told(<<~RUBY)
      #{extension("sandbox")}
      stay_on_one_cpu
      rival = fork { spin 5 }
      recording = Profiler::Recording.start
      #{CLOSE_PERF_EVENTS}
      stop = cpu_now + 600_000_000
      count 50_000 while cpu_now < stop
      tell profile: recording.stop
      Process.kill(:KILL, rival)
    RUBY

    assert_match(/no tick arriving/, result[:profile].stats[:warning])
  end

  # Copying a table of a million frames keeps the ticks out for longer than it takes to call them lost.
  def test_the_profilers_own_work_is_not_taken_for_lost_ticks
    stats = told(<<~RUBY)
      def branch(depth) = depth.zero? ? Object.new : (rand(2).zero? ? left(depth - 1) : branch(depth - 1))
      def left(depth) = branch(depth)
      recording = Profiler::Recording.start(allocations: 1)
      8000.times { branch(100) }
      Profiler::Recording.start.discard
      spin 0.01
      recording.snapshot
      spin 0.01
      tell(**recording.stop.stats.slice(:warning, :dropped))
    RUBY

    assert_equal({ dropped: 0 }, stats.compact)
  end

  def test_time_in_the_kernel_is_not_taken_for_lost_ticks
    found = told(<<~RUBY)[:profile]
      #{extension("host_calls")}
      tell profile: Profiler.run { spin 0.02; compute_in_kernel(300) }
    RUBY

    assert_operator found.total(:cpu), :>, 250 * MS # the call counts the whole process's CPU time
    assert_nil found.stats[:warning]
  end
end
