# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# The timer thread, which is all that the portable build has.
class PortableTest < SamplerTest
  TIMER_THREAD = { "PROFILER_PORTABLE_TICKS" => "1" }.freeze

  # One tick may cross the start of each wait. A timer that did not look would interrupt all.
  def test_a_thread_that_waits_is_left_alone
    result = told(<<~RUBY, env: TIMER_THREAD)
      #{extension("host_calls")}
      Profiler.start(interval: 100)
      tell interrupted: [true, false].map { |release_gvl| 100.times.count { interrupted_poll(3, release_gvl) } }
    RUBY

    assert_operator result[:interrupted].max, :<=, 20
  end

  def test_idle_threads_let_it_sleep
    result = told(<<~'RUBY', env: TIMER_THREAD)
      wakeups = -> { Dir["/proc/self/task/*/status"].sum { File.read(_1)[/^voluntary_ctxt_switches:\s*(\d+)/, 1].to_i } }
      Profiler.start
      Array.new(20) { Thread.new { sleep } }
      sleep 0.2
      before = wakeups.call
      periods = clocked { sleep 0.5 }[:wall] / 1_000_000
      tell share: (wakeups.call - before).fdiv(periods)
    RUBY

    assert_operator result[:share], :<, 0.5
  end

  def test_what_the_build_lacks_is_refused_by_name
    skip "this is the Linux build" unless portable?

    [{ native: true }, { native: :kernel }, { ticks: :perf }, { ticks: :monotonic }].each do |options|
      error = assert_raises(Profiler::UnsupportedError) { Profiler::Recording.start(**options) }

      assert_match(/\A#{options.keys.first}: \S+ needs the Linux build/, error.message)
    end
  end
end
