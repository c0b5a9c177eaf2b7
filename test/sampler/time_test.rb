# frozen_string_literal: true

require "etc"
require_relative "../support/sampler_test_case"

class TimeTest < SamplerTest
  def test_a_known_split
    result = told(<<~RUBY)
      TEXT = "abc" * 10_000_000
      def in_c = 3.times { TEXT.count("a-b") }
      def in_ruby = spin(0.1)
      def napping = sleep(0.1)
      def on_a_pipe(io) = io.read(1)
      child = IO.popen(["sh", "-c", "read line; sleep 0.1; echo"], "r+")
      Profiler.start
      clocks = { in_c: clocked { in_c }, in_ruby: clocked { in_ruby }, napping: clocked { napping } }
      child.puts
      clocks[:on_a_pipe] = clocked { on_a_pipe(child) }
      tell clocks:, profile: Profiler.stop
    RUBY
    found, clocks = result.values_at(:profile, :clocks)

    %i[in_c in_ruby].each { |name| assert_sampled clocks[name][:cpu], found.total(:cpu, under: "Object##{name}") }
    assert_sampled clocks[:in_c][:cpu], found.total(:cpu, under: "String#count")
    %i[napping on_a_pipe].each do |name|
      assert_sampled clocks[name][:wall], found.total(:wall, under: "Object##{name}", state: "blocked")
    end
    assert_near found.duration_nanos, found.total(:wall), within: 0.005
    assert_equal 0, found.total(:wall, state: "gvl_wait")
  end

  def test_each_threads_totals_match_its_clocks
    result = told(<<~RUBY)
      Profiler.start
      before = cpu_now
      work = { "busy" => -> { spin 0.15 }, "mixed" => -> { 20.times { spin 0.002; sleep 0.002 } },
               "garbage" => -> { churn 0.1 } }
      # They begin and end together, so that none waits for another's time slice outside its clocks.
      arrived, gates = Queue.new, Array.new(2) { Queue.new }
      meet = ->(gate) { arrived << 1; gate.pop }
      threads = work.map do |name, job|
        Thread.new { Thread.current.name = name; [name, clocked { meet.(gates[0]); job.call; meet.(gates[1]) }] }
      end
      gates.each { |gate| work.size.times { arrived.pop }; gate.close }
      tell clocks: threads.to_h(&:value), main: cpu_now - before, profile: Profiler.stop
    RUBY

    result[:clocks].each do |thread_name, clocks|
      assert_near clocks[:cpu], result[:profile].total(:cpu, thread_name:), within: 0.02, message: thread_name
      assert_sampled clocks[:wall], result[:profile].total(:wall, thread_name:), message: thread_name
    end
    assert_near result[:main], result[:profile].total(:cpu, thread_name: "main"), slack: 10 * MS
  end

  def test_a_thread_that_never_wakes
    found = profile("spin 0.05", setup: <<~RUBY)
      def wait_for_ever = Queue.new.pop
      sleeper = Thread.new { wait_for_ever }
      sleeper.name = "sleeper"
      Thread.pass until sleeper.stop?
    RUBY
    name = feature?(:sleeper_classes) ? "Object#wait_for_ever" : "wait_for_ever"

    assert_near found.duration_nanos, found.total(:wall, under: name, thread_name: "sleeper", state: "blocked")
  end

  def test_a_thread_that_was_asleep_at_the_start_is_sampled_when_it_wakes
    found = profile("queue << 1; worker.join", setup: <<~RUBY)
      queue = Queue.new
      worker = Thread.new { queue.pop; spin 0.05 }
      Thread.pass until worker.stop?
    RUBY

    assert_sampled 50 * MS, found.total(:cpu, under: /spin/)
  end

  def test_threads_that_are_killed_or_raise_keep_their_time_and_names
    found = profile(<<~RUBY)
      Thread.report_on_exception = false
      raising = Thread.new { Thread.current.name = "raising"; spin 0.04; raise "no" }
      (raising.join rescue nil)
      killed = Thread.new { Thread.current.name = "killed"; spin 0.04; Thread.current.kill }
      killed.join
      sleep 0.3
    RUBY

    %w[raising killed].each do |thread_name|
      assert_sampled 40 * MS, found.total(:cpu, thread_name:)
      assert_operator found.total(:wall, thread_name:), :<, found.duration_nanos - (250 * MS)
    end
  end

  def test_brief_calls_without_the_gvl_keep_their_stack
    result = told(<<~RUBY)
      require "zlib"
      noise = Random.new(1).bytes(50_000)
      GC.disable
      Profiler.start(interval: 100)
      cpu = Array.new(100) { clocked { Zlib.deflate(noise) }[:cpu].tap { count 100_000 } }.sum
      tell cpu:, profile: Profiler.stop
    RUBY
    found = result[:profile]

    assert_near result[:cpu], found.total(:cpu, under: "Zlib.deflate"), within: 0.25
    assert_operator found.total(:cpu, under: "(without GVL)"), :<, result[:cpu] / 100
  end

  def test_computing_without_the_gvl_is_running
    %w[wall cpu].each do |mode|
      result = told(<<~RUBY)
        require "zlib"
        # Slow to compress but small, so that no time goes to page faults with the GVL held.
        noise = Random.new(1).bytes(60_000).bytes.map { |byte| byte & 1 }.pack("C*")
        GC.start
        Profiler.start(mode: :#{mode})
        tell clocks: clocked { Zlib.deflate(noise, 9) }, profile: Profiler.stop
      RUBY

      assert_sampled result[:clocks][:cpu], result[:profile].total(:cpu, under: "Zlib.deflate", state: "running")
    end
  end

  # A busy machine keeps a thread off its CPU with the GVL held, as this poll does.
  def test_computing_without_the_gvl_keeps_its_cpu_time_after_a_stall
    need :gvl_states
    result = told(<<~RUBY)
      #{extension("host_calls")}; require "zlib"
      noise = Random.new(1).bytes(20_000).bytes.map { |byte| byte & 1 }.pack("C*")
      GC.disable
      Profiler.start
      cpu = Array.new(5) { interrupted_poll(40, false); clocked { Zlib.deflate(noise, 9) }[:cpu] }.sum
      tell cpu:, profile: Profiler.stop
    RUBY

    assert_sampled result[:cpu], result[:profile].total(:cpu, under: "Zlib.deflate", state: "running")
  end

  def test_short_waits_get_their_share_beside_long_ones
    need :gvl_states
    result = told(<<~RUBY)
      def short = sleep(0.0002)
      def long = sleep(0.012)
      Profiler.start
      short_waits = Array.new(40) { long; clocked { short }[:wall] }.sum
      tell short_waits:, profile: Profiler.stop
    RUBY

    assert_near result[:short_waits], result[:profile].total(:wall, under: "Object#short"), within: 0.5
  end

  def test_contending_threads_wait_for_the_gvl_and_name_its_holder
    need :gvl_states
    found = profile(<<~RUBY)
      %w[a b].map do |name|
        Thread.new { Thread.current.name = name; Profiler.with_labels(endpoint: name.upcase) { spin 0.35 } }
      end.each(&:join)
    RUBY
    waits = found.samples.select { |sample| sample.state == "gvl_wait" }

    assert_equal ["(waiting for GVL)"], waits.map(&:leaf).uniq
    { "a" => "b", "b" => "a" }.each do |thread_name, gvl_holder|
      wait = found.total(:wall, thread_name:, state: "gvl_wait")

      assert_operator wait, :>, 50 * MS
      assert_near wait, found.total(:wall, thread_name:, gvl_holder:, gvl_holder_endpoint: gvl_holder.upcase),
                  within: 0.2
    end
  end

  def test_perf_ticks_faster_than_the_kernels_own_tick
    need :perf_ticks
    stats = profile("spin 0.3").stats

    assert_equal :perf, stats[:tick_source]
    assert_includes 600..1100, stats[:rate]
  end

  def test_every_tick_source_gives_true_totals
    need_linux_build
    %i[cpu monotonic].each do |ticks|
      found = profile("spin 0.15; sleep 0.05", "ticks: :#{ticks}")

      assert_equal ticks, found.stats[:tick_source]
      assert_near 150 * MS, found.total(:cpu, under: /spin/), slack: 25 * MS
      assert_near found.duration_nanos, found.total(:wall)
      assert_near found.total(:samples, state: "running") * 1e9 / found.total(:cpu), found.stats[:rate], within: 0.1,
                                                                                                         slack: 0
    end
  end

  def test_the_portable_tick_source
    found = profile("spin 0.1; sleep 0.05; Thread.new { spin 0.1 }.join; Process.wait(fork { Profiler.stop })",
                    env: { "PROFILER_PORTABLE_TICKS" => "1" })

    assert_equal :portable, found.stats[:tick_source]
    assert_near 200 * MS, found.total(:cpu, under: /spin/), within: 0.25
    assert_near found.duration_nanos, found.total(:wall, thread_name: "main")
  end

  def test_a_thread_that_switches_constantly_and_then_settles_down_gets_its_rate_back
    need :perf_ticks
    found = profile("2000.times { to << 1; back.pop }; spin 0.4", setup: <<~RUBY)
      to, back = Queue.new, Queue.new
      Thread.new { loop { back << to.pop } }
    RUBY

    assert_operator found.total(:samples, under: /spin/, state: "running"), :>, 240
    assert_near 2 * found.duration_nanos, found.total(:wall), within: 0.1
  end

  def test_a_thread_that_switches_between_ticks_gives_up_perf_unless_it_is_followed_or_perf_is_forced
    %i[perf_ticks gvl_states].each { |feature| need feature }
    skip "the CPU timer can interrupt a wait here" if Etc.uname[:release].to_i < 6
    skip "the CPU timer loses no samples here" if Process.clock_getres(Process::CLOCK_MONOTONIC_COARSE) <= 0.002
    result = told(<<~RUBY)
      to, back = Queue.new, Queue.new
      Thread.new { loop { back << to.pop } }
      work = -> { 80.times { spin 0.0012; to << 1; back.pop } }
      timers = -> { File.read("/proc/self/timers").scan("tid.\#{$$}\n").size }
      tell timers: [{}, { threads: :current }, { ticks: :perf }].map { |options|
        Profiler.start(interval: 2000, **options)
        work.call
        timers.call.tap { Profiler.stop }
      }
    RUBY

    assert_equal [1, 0, 0], result[:timers]
  end

  def test_without_descriptors_to_spare_the_cpu_timer_is_used
    need_linux_build
    result = told(<<~RUBY)
      Process.setrlimit(:NOFILE, 15)
      forced = (Profiler.start(ticks: :perf) rescue $!.inspect)
      tell forced:, profile: Profiler.run { spin 0.05 }
    RUBY

    assert_match(/UnsupportedError.*perf_event_open/, result[:forced])
    assert_equal :cpu, result[:profile].stats[:tick_source]
  end

  def test_a_long_c_call_keeps_its_share_at_any_interval_on_any_thread
    result = told(<<~RUBY)
      TEXT = "abc" * 10_000_000
      def in_c = 6.times { TEXT.count("a-b") }
      def in_ruby = spin(0.12)
      tell(**[100, 10_000].to_h { |interval|
        Profiler.start(interval:)
        clocks = Thread.new { { in_c: clocked { in_c }[:cpu], in_ruby: clocked { in_ruby }[:cpu] } }.value
        [interval, [clocks, Profiler.stop]]
      })
    RUBY

    result.each do |interval, (clocks, found)|
      slack = (25 * MS) + (2000 * interval)

      %i[in_c in_ruby].each { |name| assert_near clocks[name], found.total(:cpu, under: "Object##{name}"), slack: }
    end
  end
end
