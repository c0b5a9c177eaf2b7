# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Seccomp filters, which systemd and container runtimes install.
class SandboxTest < SafetyTest
  def setup = need(:perf_ticks)

  %i[kill trap refuse].each do |action|
    define_method(:"test_a_filter_that_would_#{action}_for_perf") do
      result = filtered(<<~RUBY)
        signals = []
        %w[SYS CHLD].each { |name| trap(name) { signals << name } }
        filter_call(:perf, :#{action})
        tell features: Profiler.features.values_at(:perf_ticks, :kernel_frames), profile: Profiler.run(interval: 100) { spin 0.05 },
             forced: (Profiler.start(ticks: :perf) rescue $!.class.name), children: Process.waitall, signals:
      RUBY

      assert_equal [[false, false], "Profiler::UnsupportedError", [], []],
                   result.values_at(:features, :forced, :children, :signals)
      assert_equal :cpu, result[:profile].stats[:tick_source]
      assert_match(/\Asampled every [\d.]+ ms, not every 0.1 ms.*perf is not available/, result[:profile].stats[:note])
      assert_empty Dir.glob("core*", base: dir)
    end
  end

  def test_a_filter_that_allows_perf_leaves_it_in_use
    stats = filtered("filter_call(:reboot, :kill); tell profile: Profiler.run { spin 0.02 }")[:profile].stats

    assert_equal [:perf, nil], stats.values_at(:tick_source, :note)
  end

  def test_a_filter_that_comes_in_the_middle_of_a_recording
    found = filtered(<<~RUBY)[:profile]
      filter_call(:reboot, :kill)
      tell profile: Profiler.run { spin 0.005; filter_call(:perf, :kill); Thread.new { spin 0.1 }.join }
    RUBY

    assert_near 100 * MS, found.total(:cpu) { _1.labels["thread_name"] != "main" }, within: 0.1
  end

  def test_a_filter_that_kills_for_timers_too
    found = filtered(<<~RUBY)[:profile]
      %i[perf timers].each { |call| filter_call(call, :kill) }
      tell profile: Profiler.run { spin 0.1 }
    RUBY

    assert_equal :portable, found.stats[:tick_source]
    assert_predicate found.total(:cpu, under: "Work#spin"), :positive?
  end

  private

  def filtered(script) = told("#{extension("sandbox")}\n#{script}")
end
