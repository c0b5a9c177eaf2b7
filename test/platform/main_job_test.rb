# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# One use of each feature, for every system that records: bin/test-platform runs this on an installed gem, and CI
# under emulation too. So it needs no compiler, no other gem and no /proc, and nothing in it depends on speed.
class MainJobTest < SamplerTest
  PROFILER = [*RUBY, File.expand_path("../../exe/profiler", __dir__)].freeze

  parallelize_me!

  def test_time_by_state_with_labels_and_a_timeline
    result = told(<<~RUBY)
      def nap = sleep(0.1)
      Profiler.start(timeline: true)
      truth = clocked { Profiler.with_labels(step: "one") { spin 0.3 }; nap; 3.times { GC.start } }
      tell truth:, profile: Profiler.stop.tap { |profile| profile.export("app.trace.json") }
    RUBY
    found = result[:profile]

    assert_nil found.stats[:warning]
    assert_near found.duration_nanos, found.total(:wall, thread_name: "main")
    assert_operator found.total(:cpu), :>=, result[:truth][:cpu] * 0.97
    assert_operator found.total(:cpu, under: "Work#spin", step: "one"), :>, 150 * MS
    assert_operator found.total(:wall, state: "blocked"), :>, 90 * MS
    assert_operator found.total(:wall, state: "gc"), :>, 0
    assert_includes File.read("#{dir}/app.trace.json"), "Work#spin"
  end

  def test_threads_that_share_the_gvl
    found = profile("%w[a b].map { |step| Thread.new { Profiler.with_labels(step:) { spin 0.3 } } }.each(&:join)")

    %w[a b].each { |step| assert_operator found.total(:cpu, under: "Work#spin", step:), :>, 100 * MS }
    assert_operator found.total(:wall, state: "gvl_wait"), :>, 50 * MS if feature?(:gvl_states)
  end

  def test_a_thread_that_was_there_first
    if RUBY_PLATFORM.include?("darwin") && !feature?(:gvl_states)
      skip "on macOS, Ruby 3.1 gives no chance to prepare it"
    end
    found = profile("go << true; worker.join", setup: <<~RUBY)
      go = Queue.new
      worker = Thread.new { go.pop && spin(0.3) }
      Thread.pass until go.num_waiting == 1
    RUBY

    assert_operator found.total(:cpu, under: "Work#spin"), :>, 100 * MS
  end

  def test_compiled_code_is_marked
    skip "this Ruby has no YJIT that can be sampled" unless defined?(RubyVM::YJIT) && feature?(:signal_capture)
    found = profile("spin 0.3", setup: "100.times { count 100 }", flags: ["--yjit"], env: { "RUBYOPT" => nil })

    assert_operator found.total(:cpu, under: "Work#count [yjit]"), :>, 0
  end

  def test_allocations_and_the_live_heap
    found = profile("$kept = keep", "heap: true, allocations: 100",
                    setup: "def keep = Array.new(50_000) { Object.new }")

    assert_in_delta 50_000, found.total(:alloc_objects, under: "Object#keep"), 20_000
    assert_in_delta 50_000, found.total(:inuse_objects, under: "Object#keep"), 20_000
    assert_operator found.stats[:rss_end], :>, 1 << 20
  end

  def test_a_request_and_continuous_mode
    assert_ruby(<<~RUBY, flags: ["-r#{WORK_FILE}"])
      Profiler::Continuous.start(application_name: "shop", directory: "archive")
      app = Profiler::Middleware.new(->(_env) { Work.spin(0.2); [200, {}, ["ok"]] }, directory: "requests", fraction: 1)
      app.call("REQUEST_METHOD" => "GET", "PATH_INFO" => "/")
      sleep 0.01 while Dir.glob("requests/*.pb.gz").empty?
    RUBY

    %w[requests archive].each do |folder|
      profiles = Dir.glob("#{dir}/#{folder}/**/*.pb.gz").map { |path| Pprof.read(path) }

      assert_operator profiles.sum { |found| found.total(:cpu, under: "Work.spin") }, :>, 0, folder
    end
  end

  def test_a_fork_goes_on_recording
    skip "qemu-user 7 aborts when the fork of a program with threads starts one" if ENV["EMULATED"]
    assert_ruby(<<~RUBY, flags: ["-r#{WORK_FILE}"])
      Profiler.start
      exit Process.wait2(fork { Work.spin 0.2; Profiler.stop.export("child.pb.gz") }).last.success?
    RUBY

    assert_operator Pprof.read("#{dir}/child.pb.gz").total(:cpu, under: "Work.spin"), :>, 100 * MS
  end

  def test_the_command_records_and_reads_what_it_wrote
    command "run", "-q", "-o", "app.pb.gz", "--", RbConfig.ruby, "-r#{WORK_FILE}", "-e", "Work.spin 0.2"
    command "convert", "app.pb.gz", "-o", "app.html"

    assert_operator Pprof.read("#{dir}/app.pb.gz").total(:cpu, under: "Work.spin"), :>, 100 * MS
    assert_includes command("report", "app.pb.gz"), "Work.count"
    assert_includes File.read("#{dir}/app.html"), "<script"
  end

  def test_a_dump_of_a_live_process
    assert_ruby(<<~RUBY, flags: ["-r#{WORK_FILE}"], deadline: 300)
      Profiler.listen
      client = spawn(*#{PROFILER}, "dump", "-o", "dump.pb.gz", Process.pid.to_s, "1")
      Work.spin(0.05) until Process.wait(client, Process::WNOHANG)
      exit $?.success?
    RUBY

    assert_operator Pprof.read("#{dir}/dump.pb.gz").total(:cpu, under: "Work.spin"), :>, 0
  end

  private

  def command(*words)
    result = run_command(*PROFILER, *words, deadline: 300)

    assert_predicate result.status, :success?, result.err
    result.out
  end
end
