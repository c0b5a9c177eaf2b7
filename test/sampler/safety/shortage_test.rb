# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# When the system has no more memory, descriptors or timers to give.
class ShortageTest < SafetyTest
  # Each trial is a fork, so that what happens only once in a process can fail too. SAFETY_TRIALS=100000 tries all.
  REFUSALS = <<~RUBY
    def trial(granted, count)
      pid = fork do
        refuse_memory(granted, count)
        refused = begin; scenario; false; rescue NoMemoryError, Profiler::FormatError; true; end
        File.write("requests", refuse_memory(0, 0).to_s)
        GC.start
        Profiler.stop
        exit!(Profiler.run { spin 0.0002 }.to_pprof.empty? ? 1 : refused ? 11 : 10)
      end
      Process.wait2(pid).last.then { |status| { 10 => :done, 11 => :refused }.fetch(status.exitstatus) { [granted, count, status.to_s] } }
    end

    trial(0, 0)
    requests = Integer(File.read("requests"))
    points = (0...requests).to_a.sample(Integer(ENV.fetch("SAFETY_TRIALS", TRIALS)), random: Random.new(1)) | [0]
    tell requests:, ends: points.flat_map { |granted| [trial(granted, 1), trial(granted, 1 << 40)] }.uniq
  RUBY

  def test_refused_memory_while_sampling
    assert_survives_refusals <<~RUBY
      def scenario
        Profiler.start(**EVERYTHING, allocations: 3, native: false)
        follower = Profiler::Recording.start(threads: :current, interval: 100, max_memory: 4096)
        Thread.new { 20.times { |index| Profiler.with_labels(index:) { Fiber.new { Array.new(20) { +"x" } }.resume } } }.join
        descend(3000) { spin 0.001; sleep 0.0002 }
        follower.flush
        follower.stop
        Profiler.stop
      end
    RUBY
  end

  def test_refused_memory_while_writing_reading_and_merging
    assert_survives_refusals <<~RUBY
      require "stringio"
      PROFILE = Profiler.run(timeline: true, interval: 100) { Profiler.with_labels(a: 1) { spin 0.002; sleep 0.001 } }
      def scenario
        merged = Profiler.load(StringIO.new(PROFILE.to_pprof)).merge(PROFILE)
        %i[pprof folded text html speedscope trace].each { |format| merged.export(StringIO.new, format:) }
      end
      scenario
    RUBY
  end

  def test_refused_memory_while_naming_native_frames
    need_linux_build
    assert_survives_refusals <<~RUBY, trials: 2
      RECORDINGS = Array.new(2) { Profiler::Recording.start(interval: 100, native: true).tap { churn 0.02 }.finish }
      RECORDINGS.pop.stop
      def scenario = RECORDINGS.last.stop
    RUBY
  end

  def test_no_memory_for_the_profile_at_exit_keeps_the_exit_status
    result = run_ruby(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}
      Profiler.start(out: "exit.pb.gz")
      sleep 0.01
      refuse_memory(0, 1 << 40)
      exit 3
    RUBY

    assert_equal 3, result.status.exitstatus
    assert_match(/profiler: could not write/, result.err)
  end

  def test_with_no_descriptor_left_sampling_goes_on
    result = told(<<~RUBY, rlimit_nofile: 64)
      Profiler.run(ticks: :cpu, allocations: true) {} # loads the code
      files = []
      begin; loop { files << File.open(File::NULL) }; rescue Errno::EMFILE; end
      profile = Profiler.run(**EVERYTHING) { Thread.new { spin 0.05 }.join }
      files.each(&:close)
      tell profile:
    RUBY

    assert_predicate result[:profile].total(:cpu, under: /spin/), :positive?
  end

  def test_many_threads_leave_the_program_its_descriptors
    result = told(<<~RUBY, rlimit_nofile: 128)
      before = Dir.children("/proc/self/fd").size
      Profiler.start
      threads = Array.new(100) { Thread.new { sleep } }
      Thread.pass until threads.all?(&:stop?)
      tell taken: Dir.children("/proc/self/fd").size - before
    RUBY

    assert_operator result[:taken], :<=, 128 / 16
  end

  def test_a_descriptor_that_the_program_closed_and_reused_is_left_alone
    need :perf_ticks
    result = told(<<~'RUBY')
      Profiler.start(ticks: :perf)
      ours = Dir.children("/proc/self/fd").select { (File.readlink("/proc/self/fd/#{_1}") rescue "").include?("perf_event") }
      files = ours.map { |number| IO.for_fd(Integer(number), "r+").reopen(File.open("log", "a+")) }
      Profiler.stop
      profile = Profiler.run(ticks: :perf) { spin 0.03 }
      tell written: files.map { |file| file.syswrite("x") }, profile:
    RUBY

    assert_equal [1], result[:written]
    assert_predicate result[:profile].total(:cpu, under: /spin/), :positive?
  end

  def test_with_no_timer_left_a_start_is_refused_and_a_new_thread_still_runs
    need_linux_build
    result = told(<<~RUBY)
      limits = Process.getrlimit(:SIGPENDING)
      Process.setrlimit(:SIGPENDING, 0, limits.last)
      refusal = (Profiler.start(ticks: :cpu) rescue $!.message)
      Process.setrlimit(:SIGPENDING, *limits)
      Profiler.start(ticks: :cpu)
      Process.setrlimit(:SIGPENDING, 0, limits.last)
      tell refusal:, value: Thread.new { spin 0.02; :ran }.value, profile: Profiler.stop
    RUBY

    assert_match(/cannot create a timer/, result[:refusal])
    assert_equal :ran, result[:value]
    assert_match(/no timer/, result[:profile].stats[:warning])
  end

  # Refused memory is what makes the sampler's own calls set errno.
  def test_errno_outlasts_ticks_jobs_and_hooks
    result = told(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}; #{extension("host_calls")}
      GC.disable
      Profiler.start(interval: 100, allocations: 1, max_depth: 8192)
      refuse_memory(0, 1 << 40)
      kept = descend(5000) { Array.new(500) { keeps_errno } }
      tell refusals: refuse_memory(0, 0), kept: kept.uniq
    RUBY

    assert_predicate result[:refusals], :positive?
    assert_equal [true], result[:kept]
  end

  private

  def assert_survives_refusals(scenario, trials: 8)
    result = told("require #{shim.dump}; TRIALS = #{trials}\n#{scenario}\n#{REFUSALS}",
                  env: { "LD_PRELOAD" => shim }, deadline: ENV.key?("SAFETY_TRIALS") ? 3600 : 60)

    assert_operator result[:requests], :>, 10
    assert_equal [:refused], result[:ends] - [:done]
  end
end
