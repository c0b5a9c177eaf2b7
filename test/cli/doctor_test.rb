# frozen_string_literal: true

require "test_helper"

class DoctorTest < ProfilerTest
  def test_it_records_and_fits_a_screen
    result = doctor

    assert_predicate result.status, :success?, result.out + result.err
    assert_match(/^ok  Recording +a trial gave [1-9]\d* samples in \d{3,} ms of CPU time/, result.out)
    assert_match(/^..  Ticks +(perf|the CPU timer|a timer thread): [1-9]\d* a second of CPU time, of 1000/, result.out)
    ["JIT", "Native frames", "Ruby #{RUBY_VERSION}"].each { |topic| assert_match(/^(ok|NO)  #{topic} /, result.out) }
    assert_operator result.out.lines.size, :<=, 30
    assert_operator result.out.lines.drop(1).map(&:size).max, :<=, 101
    assert_equal result.out.scan(/^NO/).size, result.out.scan(/^ +Fix: /).size
  end

  def test_it_tells_what_keeps_perf_away
    skip "only the Linux back end has perf" unless Profiler.const_get(:Sampler)::BUILT_WITH_PERF

    assert_match(/^NO  Perf +kernel.perf_event_paranoid is 4\n +Fix: `sysctl kernel.perf_event_paranoid=2`/,
                 without_perf(paranoid: 4, seccomp: 0))
    assert_match(/^NO  Perf +a seccomp filter.*^NO  Seccomp.*Fix: .*perf_event_open/m,
                 without_perf(paranoid: 2, seccomp: 2))
  end

  def test_a_recording_that_is_refused_is_a_failure
    result = doctor('$VERBOSE = nil; RUBY_DESCRIPTION = "ruby +MN"')

    assert_equal 1, result.status.exitstatus
    assert_match(/^NO  Recording +M:N threads.*RUBY_MN_THREADS/m, result.out)
  end

  def test_it_takes_no_arguments
    assert_equal 2, doctor("", "now").status.exitstatus
  end

  private

  def doctor(pretence = "", *arguments)
    run_ruby("#{pretence}\nrequire 'profiler/cli'; exit Profiler.const_get(:CLI).run(['doctor', *#{arguments}])")
  end

  def without_perf(paranoid:, seccomp:)
    doctor(<<~RUBY).out
      FILES = { "/proc/sys/kernel/perf_event_paranoid" => "#{paranoid}\n", "/proc/self/status" => "Seccomp:\t#{seccomp}\n" }
      File.singleton_class.prepend(Module.new { def binread(path, *) = FILES.fetch(path) { super } })
      Profiler.singleton_class.prepend(Module.new { def features = super.merge(perf_ticks: false, kernel_frames: false) })
    RUBY
  end
end
