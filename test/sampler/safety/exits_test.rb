# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Leaving the process, or the program, with the ticks at their fastest.
class ExitsTest < SafetyTest
  def test_every_way_out_with_every_feature_on
    result = told(<<~RUBY)
      ways = [-> {}, -> { exit 3 }, -> { exit! 4 }, -> { raise IOError }, -> { Thread.exit }, -> { exec "exit 5" },
              -> { Fiber.new { exit 6 }.resume }, -> { at_exit { exit 7 } }, -> { trap("INT", "DEFAULT"); Process.kill(:INT, $$); sleep },
              -> { trap("TERM") { exit 8 }; Process.kill(:TERM, $$); sleep }]
      leave = lambda do |way, options|
        status = Process.wait2(fork do
          Profiler.start(**EVERYTHING, native: false, **options) if options
          Thread.new { loop { churn 0.001; Thread.pass } }
          spin 0.002
          way.call
        end).last
        [status.exitstatus, status.termsig]
      end
      Profiler.run(heap: true) {} # loads the code
      tell ends: [nil, { out: "exit.pb.gz" }, { ticks: linux_build? ? :monotonic : :cpu }].map { |options| ways.map { leave.call(_1, options) } }
    RUBY

    assert_equal [result[:ends].first] * 3, result[:ends]
  end

  def test_no_tick_outlives_an_exec
    result = told(<<~RUBY)
      tell ends: [:auto, :cpu, *(:monotonic if linux_build?)].flat_map { |ticks|
        Array.new(5) { Process.wait2(fork { Profiler.start(interval: 100, ticks:); spin 0.0005; exec "sh", "-c", "exec cat /proc/self/timers >>timers" }).last.to_i }
      }.uniq, timers: File.read("timers")
    RUBY

    assert_equal({ ends: [0], timers: "" }, result)
  end

  # Ruby promises no order among finalizers, but one that is defined by another comes after all that were there.
  def test_a_start_after_the_samplers_end_is_refused
    result = assert_ruby(<<~RUBY)
      Profiler.run {}
      late = proc { print((Profiler.start(interval: 100) rescue $!.message)) }
      ObjectSpace.define_finalizer($first = Object.new, proc { ObjectSpace.define_finalizer($last = Object.new, late) })
    RUBY

    assert_equal "the process is exiting", result.out
  end
end
