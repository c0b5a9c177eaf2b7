# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class ApiTest < SamplerTest
  def test_start_stop_and_export
    result = told(<<~RUBY)
      idle = [Profiler.running?, Profiler.stop]
      Profiler.start
      running = Profiler.running?
      again = (Profiler.start rescue $!.class.name)
      spin 0.03
      Profiler.export("so_far.pb.gz")
      spin 0.03
      profile = Profiler.stop
      Profiler.export("last.pb.gz")
      tell idle:, running:, again:, profile:, after: [Profiler.running?, Profiler.stop]
    RUBY

    assert_equal [[false, nil], true, "Profiler::Error", [false, nil]],
                 result.values_at(:idle, :running, :again, :after)
    assert_sampled 30 * MS, read("so_far").total(:cpu)
    assert_sampled 60 * MS, result[:profile].total(:cpu, under: /spin/)
    assert_equal result[:profile].total(:wall), read("last").total(:wall)
  end

  def test_what_a_profile_says_of_itself
    before = Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond)
    wall = profile("spin 0.05", "interval: 2000")

    assert_equal({ "samples" => "count", "cpu" => "nanoseconds", "wall" => "nanoseconds" }, wall.types)
    assert_equal ["wall", %w[wall nanoseconds], 2 * MS], [wall.default_type, wall.period_type, wall.period]
    assert_includes before..Process.clock_gettime(Process::CLOCK_REALTIME, :nanosecond), wall.time_nanos
    assert_equal [wall.total(:samples), wall.duration_nanos, 0, 0],
                 wall.stats.values_at(:samples, :duration_ns, :dropped, :truncated)
    assert_predicate wall.stats[:cost_ns], :positive?
  end

  def test_cpu_mode_has_no_waits
    cpu = profile("sleep 0.1; spin 0.05", "mode: :cpu")

    assert_equal [%w[samples cpu], "cpu"], [cpu.types.keys, cpu.default_type]
    assert_sampled 50 * MS, cpu.total(:cpu, under: /spin/)
    assert_operator cpu.total(:cpu, under: /sleep/), :<, 2 * MS
  end

  def test_run_stops_and_writes_when_the_block_raises
    result = told(<<~RUBY)
      error = (Profiler.run(out: "run.pb.gz") { spin 0.03; raise "mine" } rescue $!.message)
      masked = (Profiler.run(out: "missing/run.pb.gz") { raise "mine too" } rescue $!.message)
      tell error:, masked:, running: Profiler.running?
    RUBY

    assert_equal({ error: "mine", masked: "mine too", running: false }, result)
    assert_predicate read("run").total(:cpu, under: /spin/), :positive?
  end

  def test_a_profile_outlives_a_path_that_cannot_be_written
    result = told(<<~RUBY)
      Profiler.start(out: "missing/a.pb.gz")
      recording = Profiler::Recording.start(out: "missing/b.pb.gz")
      spin 0.03
      errors = [(Profiler.stop rescue $!.message), (recording.stop rescue $!.message)]
      Profiler.export("elsewhere.pb.gz")
      tell errors:, second: recording.stop, third: recording.stop
    RUBY

    assert_equal(%w[a b], result[:errors].map { |message| message[%r{No such file.*missing/(.)\.pb\.gz}, 1] })
    assert_predicate read("elsewhere").total(:cpu, under: /spin/), :positive?
    assert_predicate result[:second].total(:cpu, under: /spin/), :positive?
    assert_nil result[:third]
  end

  def test_bad_options_are_named_with_what_is_allowed
    { { mode: :object } => /mode must be :wall or :cpu/, { interval: 99 } => /interval.*100 to 1000000/,
      { interval: 1000.5 } => /interval.*Integer/, { max_depth: 65_537 } => /max_depth.*65536/,
      { intervall: 1 } => /unknown option :intervall.*interval/, { out: 1 } => /out must be a path or an IO/,
      { labels: { state: "x" } } => /label :state/ }.each do |options, message|
      assert_match message, assert_raises(ArgumentError) { Profiler.start(**options) }.message
      refute_predicate Profiler, :running?
    end
  end

  def test_export_before_any_start
    assert_match(/nothing to export/, told("tell error: (Profiler.export('x') rescue $!.message)")[:error])
  end

  def test_start_and_stop_from_a_trap_handler
    result = told(<<~RUBY)
      profile = nil
      trap("USR1") { Profiler.running? ? profile = Profiler.stop : Profiler.start }
      Process.kill("USR1", $$)
      spin 0.05
      Process.kill("USR1", $$)
      sleep 0.01 until profile
      tell profile:
    RUBY

    assert_predicate result[:profile].total(:cpu, under: /spin/), :positive?
  end

  def test_only_one_of_many_threads_starts_it
    result = told(<<~RUBY)
      started = Array.new(8) { Thread.new { Profiler.start rescue false } }.map(&:value)
      tell started:, stopped: Array.new(8) { Thread.new { Profiler.stop } }.map(&:value).compact.size
    RUBY

    assert_equal [1, 1], [result[:started].count(true), result[:stopped]]
  end

  def test_loading_and_recording_start_no_ruby_thread
    result = told(<<~'RUBY')
      caught = File.read("/proc/self/status")[/SigCgt:\s*(\h+)/, 1].to_i(16)[Signal.list["URG"] - 1]
      threads = nil
      Profiler.run { spin 0.01; threads = Thread.list.size }
      tell caught:, threads:
    RUBY

    assert_equal({ caught: 0, threads: 1 }, result)
  end

  def test_each_entry_point_loads_alone_and_without_warnings
    %w[profiler profiler/middleware profiler/browser profiler/continuous].each do |feature|
      result = run_command(*RUBY, "-w", "-r#{feature}", "-e", "Profiler.run { Profiler::Middleware }.to_pprof")

      assert_equal ["", true], [result.err, result.status.success?]
    end
  end

  def test_shared_native_threads_are_refused
    skip "this Ruby has no M:N threads" if RUBY_VERSION < "3.3"
    error = told("tell error: (Profiler.start rescue $!.inspect)", env: { "RUBY_MN_THREADS" => "1" })[:error]

    assert_match(/UnsupportedError.*RUBY_MN_THREADS/, error)
  end

  private

  def read(name) = Pprof.read(File.join(dir, "#{name}.pb.gz"))
end
