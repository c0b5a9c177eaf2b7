# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# Threads and fibers in their thousands, and ending at awkward moments.
class CrowdsTest < SafetyTest
  def test_thousands_of_threads_end_in_every_way_and_leave_no_timer
    result = told(<<~RUBY)
      Profiler.start(**EVERYTHING, native: false)
      ends = Array.new(10) do
        gate = Queue.new
        threads = Array.new(201) { |index| Thread.new { Profiler.with_labels(index:) { gate.pop; :returned } } }
        Thread.pass until gate.num_waiting == 201
        threads.each_slice(3) { |killed, raised, _| killed.kill; raised.raise(IOError) }
        gate.close
        threads.map { |thread| thread.value rescue :raised }
      end
      Profiler.stop
      tell ends: ends.flatten.tally, timers: tick_timers, events: perf_events
    RUBY

    assert_operator result.delete(:events), :<=, 1
    assert_equal({ ends: { nil => 670, raised: 670, returned: 670 }, timers: 0 }, result)
  end

  def test_more_suspended_fibers_than_can_be_followed
    result = told(<<~RUBY)
      Profiler.start(**EVERYTHING, native: false, threads: :current)
      fibers = Array.new(4200) { |index| Fiber.new { Fiber.yield; index }.tap(&:resume) }
      sum = fibers.first(2000).sum(&:resume)
      fibers = nil
      tell sum:, profile: Profiler.stop
    RUBY

    assert_equal (0...2000).sum, result[:sum]
    assert_match(/over 4096 fibers/, result[:profile].stats[:warning])
  end

  def test_workers_profile_their_jobs_while_they_are_killed_and_replaced
    result = told(<<~RUBY)
      done = Queue.new
      job = lambda do |recording = nil|
        Thread.handle_interrupt(Object => :never) { recording = Profiler::Recording.start(threads: :current, interval: 100, allocations: 10) }
        Array.new(100) { +"x" }
        sleep 0.0002
        done << recording.stop.class
      ensure
        recording&.discard
      end
      workers = Array.new(25) { Thread.new { loop(&job) } }
      classes = Array.new(25) do
        workers.shift.kill.join
        workers << Thread.new { loop(&job) }
        done.pop
      end
      workers.each(&:kill).each(&:join)
      tell classes: classes.uniq.map(&:name), timers: tick_timers
    RUBY

    assert_equal({ classes: ["Profiler::Profile"], timers: 0 }, result)
  end

  def test_of_many_threads_that_flush_and_stop_one_recording_one_gets_the_last_profile
    result = told(<<~RUBY)
      tell stops: Array.new(3) { |index|
        recording = Profiler::Recording.start(**EVERYTHING, native: linux_build? && index.zero?)
        Array.new(4) { Thread.new { churn 0.001; recording.flush; Thread.pass; recording.stop } }.count(&:value)
      }
    RUBY

    assert_equal [1] * 3, result[:stops]
  end

  def test_fibers_whose_switches_are_hidden_by_exceptions
    result = told(<<~RUBY, env: { "MALLOC_PERTURB_" => "165" })
      outer = Profiler::Recording.start(threads: :current, interval: 100)
      fibers = Array.new(200) do
        Fiber.new { loop { (Fiber.new { raise IOError }.resume rescue nil); Profiler::Recording.start(threads: :current).discard; Fiber.yield 1 } }
      end
      sum = Array.new(3) { fibers.sum(&:resume) }.sum
      threads = Array.new(10) { Thread.new { Fiber.new { sleep }.resume } }
      Thread.pass until threads.all?(&:stop?)
      threads.each(&:kill).each(&:join).clear
      sleep 0.002
      GC.start
      tell sum:, profile: outer.stop
    RUBY

    assert_equal 600, result[:sum]
  end

  def test_a_thread_that_was_ending_at_the_first_start_is_forgotten
    result = told(<<~RUBY)
      reporting, gate = Queue.new, Queue.new
      $stderr = Object.new.tap { |io| io.define_singleton_method(:write) { |*| reporting << 1; gate.pop } }
      thread = Thread.new { Thread.current.report_on_exception = true; raise IOError }
      reporting.pop
      Profiler.run { gate.close; thread.join rescue nil }
      $stderr = STDERR
      tell profile: Profiler.run { sleep 0.01 }
    RUBY

    assert_equal ["main"], result[:profile].samples.map { |sample| sample.labels["thread_name"] }.uniq
  end

  def test_exit_and_fork_while_other_threads_flush
    result = told(<<~RUBY)
      tell statuses: Array.new(2) { |index|
        Process.wait2(fork do
          recording = Profiler::Recording.start(**EVERYTHING, native: linux_build? && index.zero?, out: "exit.pb.gz")
          flushed = Queue.new
          2.times { Thread.new { loop { churn 0.001; flushed << recording.flush.to_pprof; Thread.pass } } }
          flushed.pop
          status = Process.wait2(fork { churn 0.001; recording.stop; exit 3 }).last.exitstatus
          index.zero? ? exit(status) : Thread.new { Thread.main.raise(SystemExit.new(status)) }.join
        end).last.exitstatus
      }
    RUBY

    assert_equal [3, 3], result[:statuses]
  end

  def test_a_fork_while_another_thread_surveys_the_heap
    result = told(<<~RUBY)
      inside, gate = Queue.new, Queue.new
      pause = Module.new { %i[[] _id2ref].each { |name| define_method(name) { |key| (inside << 1; gate.pop) if Thread.current[:pause]; super(key) } } }
      [ObjectSpace::WeakMap, ObjectSpace.singleton_class].each { _1.prepend(pause) }
      recording = Profiler::Recording.start(allocations: 1, heap: true)
      kept = Array.new(10) { Object.new }
      thread = Thread.new { Thread.current[:pause] = true; recording.flush }
      inside.pop
      status = Process.wait2(fork { exit!(recording.stop ? 3 : 1) }).last.exitstatus
      gate.close
      tell status:, flushed: thread.value.class.name
    RUBY

    assert_equal({ status: 3, flushed: "Profiler::Profile" }, result)
  end
end
