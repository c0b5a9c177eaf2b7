# frozen_string_literal: true

require_relative "continuous_case"

class UploadTest < ContinuousCase
  parallelize_me!

  def test_cpu_and_wall_time_arrive_with_no_gap_and_nothing_twice
    result = run_script(<<~RUBY)
      def work = spin(0.5)
      start(tags: { env: "test" })
      began = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      work
      sleep 0.2
      elapsed = Process.clock_gettime(Process::CLOCK_MONOTONIC) - began
      report [Continuous.stop, Continuous.stop, Continuous.status, elapsed]
    RUBY
    stopped, stopped_again, status, elapsed = reported

    assert_equal "", result.err
    assert_equal %w[process_cpu:cpu:nanoseconds:cpu:nanoseconds wall:wall:nanoseconds:wall:nanoseconds],
                 server.profile_types
    assert_equal [%w[shop test]], server.uploads.map { |upload| upload.labels.values_at("service_name", "env") }.uniq
    assert_cpu 0.5, server.total(:cpu, under: "Object#work")
    assert_operator server.total(:wall, under: "<main>") / 1e9, :>, elapsed * 0.8
    assert_equal [true, false], [stopped, stopped_again]
    assert_equal({ running: false, queued: 0, sent: server.uploads.size, failed: 0, dropped: 0, last_error: nil },
                 status.slice(:running, :queued, :sent, :failed, :dropped, :last_error))
    assert_operator status[:cost], :>, 0
    assert_equal [10_000_000], server.uploads.map { |upload| upload.pprof.period }.uniq
    assert_empty server.samples.flat_map(&:names).grep(/Net::HTTP|WorkQueue|Uploader|Parts/)
    assert_windows_meet
  end

  def test_memory_arrives_under_the_memory_types
    %i[push ingest].each do |api|
      server.uploads.clear
      run_script(<<~RUBY)
        def hoard = Array.new(20_000) { "x" * 100 }
        start(api: :#{api}, allocations: 10, heap: true, upload_every: 60)
        $kept = hoard
        3.times { GC.start }
      RUBY

      assert_equal(%w[alloc_objects alloc_space inuse_objects inuse_space],
                   server.profile_types.grep(/\Amemory:/).map { |type| type.split(":")[1] })
      assert_in_delta 40_000, server.total(:alloc_objects, under: "Object#hoard"), 8000
      assert_in_delta 20_000, server.total(:inuse_objects, under: "Object#hoard"), 5000
    end
  end

  def test_cpu_mode_sends_no_wall_profile
    run_script("start(mode: :cpu); spin(0.1)")

    assert_equal ["process_cpu"], server.uploads.map(&:name).uniq
  end

  def test_labels_reach_the_samples_and_threads_stay_out
    run_script(<<~RUBY)
      start(labels: { region: "eu" })
      Profiler.with_labels(endpoint: "users#show", "job-class": "Invoice", span_id: "b" * 16,
                           local_root_span_id: "a" * 16, request_id: "42") { spin(0.2) }
    RUBY
    labels = server.samples.map(&:labels).find { |set| set.key?("endpoint") }

    assert_equal({ "region" => "eu", "endpoint" => "users#show", "job_class" => "Invoice", "span_id" => "a" * 16 },
                 labels.except("state"))
  end

  def test_the_last_flush_is_at_exit_and_keeps_the_exit_status
    result = run_ruby("#{PRELUDE}start(upload_every: 600); spin(0.2); exit 3", env: { "ADDRESS" => server.address })

    assert_equal 3, result.status.exitstatus, result.err
    assert_cpu 0.2, server.total(:cpu, under: "Object#spin")
  end

  def test_a_program_that_runs_in_an_earlier_at_exit_block_is_profiled
    run_script("at_exit { sleep 0.01 until Continuous.running?; spin(0.2) }; start(upload_every: 600)")

    assert_cpu 0.2, server.total(:cpu, under: "Object#spin")
  end

  def test_a_start_after_our_at_exit_block_is_flushed_too
    run_script("at_exit { start(upload_every: 600); spin(0.2) }; start; Continuous.stop")

    assert_cpu 0.2, server.total(:cpu, under: "Object#spin")
  end

  def test_it_stops_from_a_signal_handler_and_starts_again
    result = run_script(<<~RUBY)
      trap(:USR1) { $answers = [Continuous.stop, Continuous.status[:running]] }
      start(upload_every: 600)
      spin(0.1)
      Process.kill(:USR1, $$)
      sleep 0.01 until $answers
      start(application_name: "again")
      error = (start rescue $!)
      spin(0.1)
      Continuous.stop
      sleep 0.01 while Thread.list.any? { |thread| thread.name&.start_with?("profiler") }
      report [*$answers, error.class.name, Continuous.status[:last_error]]
    RUBY

    assert_equal [true, false, "Profiler::Error", nil], reported, result.err
    assert_equal %w[shop again], server.uploads.map { |upload| upload.labels["service_name"] }.uniq
  end

  def test_it_runs_beside_other_recordings
    run_script(<<~RUBY)
      start
      Profiler.run(out: "own.pb.gz") { spin(0.3) }
    RUBY

    assert_cpu 0.3, server.total(:cpu, under: "Object#spin")
    assert_cpu 0.3, Pprof.read("#{dir}/own.pb.gz").total(:cpu, under: "Object#spin")
  end

  def test_variables_start_it_without_loading_a_gem
    env = { "PROFILER_APPLICATION_NAME" => "shop", "PROFILER_SERVER_ADDRESS" => server.address, "RUBYOPT" => nil,
            "PROFILER_TAGS" => "env=test", "PROFILER_TENANT_ID" => "team", "PROFILER_INTERVAL" => "5000" }
    script = 'puts Gem.loaded_specs.keys - before, $".grep(%r{/(net/http|uri|openssl|json|zlib)\.\w+\z}); sleep 0.05'
    result = run_command(*RUBY, "-e", "before = Gem.loaded_specs.keys; require 'profiler/autostart'; #{script}", env:)

    assert_equal ["", ""], [result.out.strip, result.err]
    assert_equal ["test", 5_000_000], [server.uploads.last.labels["env"], server.uploads.last.pprof.period]
    assert_equal "team", server.requests.last.headers["x-scope-orgid"]
    assert_empty Dir.children(dir)
  end

  def test_a_directory_keeps_the_newest_files_and_reads_as_one_profile
    Dir.mkdir("#{dir}/profiles")
    old = %w[notes.txt continuous-20200101T000000.000000Z-1.pb.gz].map { |name| "#{dir}/profiles/#{name}" }
    old.each { |path| File.write(path, "") && File.utime(0, 0, path) }
    run_script('Continuous.start(directory: "profiles", upload_every: 0.05, interval: 1000); Dir.chdir("/"); spin(0.4)')
    File.delete(old.first)
    files = Dir.glob("#{dir}/profiles/*")
    report = run_command(*RUBY, File.expand_path("../../exe/profiler", __dir__), "report", "profiles")

    refute_includes files, old.last
    assert_operator files.size, :>, 1
    assert_cpu(0.4, files.sum { |path| Pprof.read(path).total(:cpu, under: "Object#spin") })
    assert_includes report.out, "Object#spin", report.err
  end

  def test_a_directory_stays_under_its_size_and_outlives_its_removal
    result = run_script(<<~RUBY)
      Continuous.start(directory: "profiles", upload_every: 0.01, max_bytes: 2000)
      wait_for :sent, 2
      File.rename("profiles", "moved")
      wait_for :sent, 20
    RUBY

    assert_includes 1000..2000, Dir.glob("#{dir}/profiles/*").sum { |path| File.size(path) }, result.err
  end

  private

  def assert_windows_meet
    windows = server.uploads.select { |upload| upload.name == "wall" }.map(&:pprof)

    assert_operator windows.size, :>, 1
    windows.each_cons(2) do |first, second|
      assert_in_delta first.time_nanos + first.duration_nanos, second.time_nanos, 20_000_000
    end
  end
end
