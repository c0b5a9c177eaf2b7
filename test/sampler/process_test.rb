# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# Exit, fork and exec.
class ProcessTest < SamplerTest
  # Its thread signals the one that forks, and holds a lock of the C library's meanwhile. The shim draws that out.
  def test_a_fork_waits_for_the_portable_tick_source_to_finish_signalling
    shim = shared_library("slow_signals.c", File.join(dir, "slow_signals.so"), "-ldl")
    result = told(<<~RUBY, env: { "PROFILER_PORTABLE_TICKS" => "1", "LD_PRELOAD" => shim })
      Profiler.start(interval: 100)
      tell statuses: Array.new(20) { spin(0.002).then { Process.wait2(fork { exit!(0) }).last.exitstatus } }
    RUBY

    assert_equal [0] * 20, result[:statuses]
  end

  BUSY = <<~RUBY
    include Work
    Profiler.start(interval: 100, out: "exit.pb.gz")
    Thread.new { loop { churn 0.001 } }
    spin 0.02
  RUBY
  STATUSES = { "" => 0, "exit 3" => 3, "raise 'boom'" => 1, "abort" => 1,
               "Process.kill(:TERM, $$); sleep" => nil }.freeze

  def test_every_way_out_keeps_its_status_and_writes_the_profile
    STATUSES.each do |ending, status|
      FileUtils.rm_f(File.join(dir, "exit.pb.gz"))
      result = run_ruby(BUSY + ending, flags: ["-r#{WORK_FILE}"])

      assert_equal [status, status ? nil : 15], [result.status.exitstatus, result.status.termsig], result.err
      refute_match(/BUG|profiler:/, result.err)
      assert_predicate read("exit").total(:cpu, under: /spin/), :positive?
    end
  end

  def test_work_in_an_earlier_at_exit_block_is_recorded
    assert_ruby(<<~RUBY, flags: ["-r#{WORK_FILE}"])
      at_exit { Work.spin 0.05 }
      Thread.new { Thread.current.name = "sleeper"; sleep }
      Profiler.start(out: "exit.pb.gz")
      sleep 0.05
      Dir.chdir("/")
    RUBY

    assert_sampled 50 * MS, read("exit").total(:cpu, under: /spin/)
    assert_operator read("exit").total(:wall, under: /sleep/, thread_name: "sleeper"), :>, 25 * MS
  end

  def test_a_file_that_cannot_be_written_at_exit_is_a_warning
    assert_match(/profiler: could not write.*missing/, assert_ruby("Profiler.start(out: 'missing/x.pb.gz')").err)
  end

  def test_a_child_goes_on_with_none_of_the_parents_samples_or_files
    result = told(<<~RUBY)
      def before_fork = spin(0.03)
      def in_child = spin(0.03)
      Thread.new { sleep }
      Profiler.start(out: "parent.pb.gz")
      before_fork
      Process.wait(fork { in_child; Thread.new { in_child }.join; Profiler.export("child.pb.gz") })
      tell written: File.exist?("parent.pb.gz"), status: $?.exitstatus, child: $?.pid, profile: Profiler.stop
    RUBY
    child = read("child")

    assert_equal [false, 0], result.values_at(:written, :status)
    assert_equal ["Object#before_fork"], result[:profile].names.grep(/Object#/)
    assert_equal ["Object#in_child"], child.names.grep(/Object#/)
    assert_sampled 60 * MS, child.total(:cpu, under: /spin/)
    assert_equal 2, child.samples.map { |sample| sample.labels["thread_id"] }.uniq.size
    assert_equal child.total(:wall, thread_name: "main"), child.total(:wall, thread_id: result[:child].to_s)
  end

  def test_a_daemon_goes_on_recording
    result = assert_ruby(<<~RUBY, flags: ["-r#{WORK_FILE}"])
      GC.disable # After a fork, one collection can take half of the spin.
      reader, writer = IO.pipe
      fork do
        Profiler.start
        Process.daemon(true, true)
        Work.spin 0.03
        Profiler.export("daemon.pb.gz")
      end
      writer.close
      reader.read
    RUBY

    assert_empty result.err
    assert_sampled 30 * MS, read("daemon").total(:cpu, under: /spin/)
  end

  def test_forks_from_busy_threads_all_exit
    result = told(<<~RUBY)
      Profiler.start(interval: 100)
      queue = SizedQueue.new(1)
      Thread.new { loop { queue << 1 } }
      Thread.new { loop { queue.pop } }
      forker = -> { Array.new(15) { Process.wait2(fork { spin 0.001; Profiler.stop; Profiler.run { spin 0.001 } })[1].to_i } }
      tell statuses: [Thread.new(&forker), Thread.new(&forker)].flat_map(&:value)
    RUBY

    assert_equal [0] * 30, result[:statuses]
  end

  def test_other_programs_start_as_they_would_unprofiled
    result = told(<<~'RUBY')
      probe = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd"
      run = -> { [`#{probe}`, IO.popen("-") { |child| child ? child.read : (spin 0.001; exec(probe)) }] }
      plain = run.call
      Profiler.start(interval: 100)
      tell plain:, profiled: Array.new(15) { run.call }.uniq
    RUBY

    assert_equal [result[:plain]], result[:profiled]
  end

  def test_starts_and_stops_leave_nothing_behind
    result = told(<<~RUBY)
      held = -> { [Dir.children("/proc/self/fd").size, File.read("/proc/self/timers").lines.size, Dir.children("/proc/self/task").size] }
      Thread.new { loop { sleep 0.001 } }
      Profiler.run { spin 0.001 }
      settled = -> { Array.new(5) { sleep 0.02; held.call }.min }
      before = settled.call
      100.times { [:cpu, *(:monotonic if linux_build?), :auto].each { |ticks| Profiler.run(ticks:, interval: 100) { spin 0.0002 } } }
      tell before:, after: settled.call
    RUBY

    assert_equal result[:before], result[:after]
  end

  private

  def read(name) = Pprof.read(File.join(dir, "#{name}.pb.gz"))
end
