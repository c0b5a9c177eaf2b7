# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# Machines that are busy, or whose clocks are poor.
class MachineTest < SamplerTest
  parallelize_me!

  def test_waiting_for_a_cpu_is_told_from_other_blocked_time
    need :perf_ticks
    skip "this kernel does not count that" unless File.exist?("/proc/thread-self/schedstat")
    result = told(<<~RUBY)
      #{extension("sandbox")}
      def delay = File.read("/proc/thread-self/schedstat").split[1].to_i
      def napping = sleep(0.2)
      stay_on_one_cpu
      rival = fork { spin 5 }
      GC.disable
      Profiler.start
      before = delay
      spin 0.15
      napping
      tell delay: delay - before, profile: Profiler.stop
      Process.kill(:KILL, rival)
    RUBY
    found = result[:profile]
    waiting = found.samples.select { |sample| sample.under?("(waiting for CPU)") }

    assert_equal [["blocked", "(waiting for CPU)"]], waiting.map { |sample| [sample.state, sample.leaf] }.uniq
    assert_near result[:delay], found.total(:wall, under: "(waiting for CPU)"), within: 0.25, slack: 20 * MS
    assert_operator found.total(:wall, under: "Object#napping") { _1.leaf == "Kernel#sleep" }, :>, 150 * MS
    assert_near found.duration_nanos, found.total(:wall)
  end

  def test_waiting_for_a_cpu_is_no_cost_of_sampling_and_skips_no_ticks
    need :perf_ticks
    found = told(<<~RUBY).fetch(:profile)
      #{extension("sandbox")}
      stay_on_one_cpu
      rivals = Array.new(2) { fork { spin 5 } }
      tell profile: Profiler.run(interval: 5000) { spin 0.4 }
      Process.kill(:KILL, *rivals)
    RUBY

    assert_operator found.stats[:skipped_ticks], :<, found.stats[:samples] / 20
    assert_operator found.stats[:cost_ns], :<, found.total(:cpu) / 10
  end

  def test_a_pause_that_waits_for_a_cpu_gets_only_its_own_cpu_time
    need_linux_build
    skip "GC is timed by ticks before Ruby 3.3" if RUBY_VERSION < "3.3"
    result = told(<<~RUBY)
      #{extension("sandbox")}
      kept = Array.new(200_000) { Object.new }
      stay_on_one_cpu
      rivals = Array.new(2) { fork { spin 5 } }
      GC.disable
      Profiler.start(interval: 20_000)
      cpu = Array.new(10) { spin 0.01; clocked { GC.start }[:cpu] }.sum
      tell cpu:, profile: Profiler.stop
      Process.kill(:KILL, *rivals)
    RUBY
    found = result[:profile]

    assert_near result[:cpu], found.total(:cpu, state: "gc"), within: 0.1, slack: 10 * MS
    assert_operator found.total(:cpu, under: "(sweeping)"), :>, result[:cpu] / 100
  end

  def test_a_cpu_clock_that_moves_in_steps_is_named
    shim = shared_library("coarse_clock.c", File.join(dir, "coarse_clock.so"))

    assert_match(/CPU clock moves in steps/, profile("sleep 0.01", env: { "LD_PRELOAD" => shim }).stats[:warning])
    assert_nil profile("sleep 0.01").stats[:warning]
  end
end
