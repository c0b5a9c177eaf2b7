# frozen_string_literal: true

require_relative "continuous_case"
require "support/puma_server"

class ContinuousForkTest < ContinuousCase
  parallelize_me!

  METHODS = "def boot = spin(0.2)\ndef first = spin(0.2)\ndef second = spin(0.2)\n"

  def test_children_go_on_and_the_parents_samples_are_sent_once
    run_script(<<~RUBY)
      #{METHODS}
      start(upload_every: 600)
      boot
      fork { first }
      fork { Process.wait(fork { second }) }
      report Process.waitall.map { |_, status| status.exitstatus }
    RUBY

    assert_equal [0, 0], reported
    assert_each_once
  end

  def test_forks_that_flush_together_never_share_a_millisecond
    run_script(<<~RUBY)
      start(upload_every: 600)
      Profiler::Profile.prepend(Module.new do
        now = Time.now.to_i * 10**9
        define_method(:initialize) { |tables, stats| super(tables.extract.set_times(now, 1), stats) }
      end)
      pids = Array.new(3) { fork { sleep 0.15 } }
      Process.waitall
      report pids.uniq { |pid| pid % 101 }.size
    RUBY
    skip "pids that are a multiple of 101 apart do share" if reported < 3 && server.faults.clear

    assert_equal(4, server.uploads.count { |upload| upload.name == "wall" })
  end

  def test_a_child_that_ends_with_exit_bang_is_flushed_too
    run_script(<<~RUBY)
      #{METHODS}
      start(upload_every: 600)
      at_exit { File.write("exits", "x", mode: "a") }
      boot
      statuses = [-> { first; exit!(7) }, -> { second; Process.exit!(true) }].map { |job| Process.wait2(fork(&job)).last }
      report [statuses.map(&:exitstatus), Object.new.respond_to?(:exit!)]
    RUBY

    assert_equal [[[7, 0], false], "x"], [reported, File.read("#{dir}/exits")]
    assert_each_once
  end

  def test_short_jobs_leave_their_profiles_to_the_parent_and_never_meet_the_server
    run_script(<<~RUBY)
      start(upload_every: 600)
      5.times { Array.new(4) { fork { Profiler.with_labels(job: "Mail") { spin(0.05) }; exit! } }.each { Process.wait(_1) } }
    RUBY

    assert_equal 2, server.requests.size
    assert_cpu 1.0, server.total(:cpu, job: "Mail")
  end

  def test_a_child_uploads_by_itself_once_its_parent_has_stopped
    run_script(<<~RUBY)
      #{METHODS}
      start(upload_every: 600)
      reader, writer = IO.pipe
      fork { reader.gets; first; exit! }
      Continuous.stop
      writer.puts
      Process.wait
    RUBY

    assert_cpu 0.2, server.total(:cpu, under: "Object#first")
  end

  def test_a_descriptor_that_the_app_took_over_is_left_alone
    run_script(<<~RUBY)
      start
      number = Dir.children("/proc/self/fd").find { File.readlink("/proc/self/fd/\#{_1}").include?("/profiler-") && _1.to_i > 2 }
      File.write("data", "precious")
      IO.for_fd(number.to_i, autoclose: false).reopen(File.open("data", "r+"))
      Process.wait(fork { exit! })
      Continuous.stop
    RUBY

    assert_equal "precious", File.read("#{dir}/data")
  end

  def test_a_fork_in_mid_upload_leaves_the_queue_and_the_connection_to_the_parent
    forked = "#{dir}/forked"
    server do |request|
      File.write("#{dir}/uploading", "")
      wait_until { File.exist?(forked) } if request.connection.zero?
      nil
    end
    run_script(<<~RUBY)
      #{METHODS}
      start(timeout: 60, max_queue: 1000, interval: 1000)
      boot
      sleep 0.01 until File.exist?("uploading")
      Process.wait(fork { report; first; wait_for :sent; second })
      File.write("forked", "")
    RUBY

    assert_equal [true, 0, 0], reported.values_at(:running, :sent, :queued)
    assert_equal 2, server.requests.uniq(&:connection).size
    assert_each_once
  end

  def test_a_daemon_goes_on
    run_script(<<~RUBY)
      #{METHODS}
      start
      Process.daemon(true, true)
      first
      Continuous.stop
      File.write("done", "")
    RUBY
    wait_until { File.exist?("#{dir}/done") }

    assert_cpu 0.2, server.total(:cpu, under: "Object#first")
  end

  def test_no_child_sticks_while_the_parent_is_busy_with_a_slow_server
    slow!
    server { sleep(0.02) && nil }
    run_script(<<~RUBY)
      start(upload_every: 0.005, max_queue: 2)
      report Array.new(150) { |index| Process.wait2(fork { index.even? ? exit!(0) : exit }).last.exitstatus }.uniq
    RUBY

    assert_equal [0], reported
  end

  def test_a_stopped_profiler_stays_stopped_in_a_child
    run_script("start; Continuous.stop; Process.wait(fork { report [Continuous.running?, Thread.list.size] })")

    assert_equal [false, 1], reported
  end

  def test_every_worker_of_a_rails_app_on_puma_reports_with_endpoints
    slow!
    options = { application_name: "shop", server_address: server.address, upload_every: 600, exit_wait: 30 }
    log = nil
    requests = PumaServer.run(dir:, workers: 2, threads: 1, ruby: RUBY,
                              env: { "SHOP_CONFIG" => "config.profiler.continuous = #{options}" }) do |puma|
      pids = []
      until pids.uniq.size == 2 && pids.size >= 8
        pids.concat(Array.new(2) { Thread.new { puma.get("/work/pack?cpu=50").body } }.map(&:value))
      end
      log = puma.log
      pids.size
    end

    refute_match(/WARNING|profiler:/, log)
    assert_equal(3, server.uploads.count { |upload| upload.name == "wall" })
    assert_cpu requests * 0.05, server.total(:cpu, under: "Shop::Catalog.compute", endpoint: "work#pack")
  end

  private

  def assert_each_once
    %w[boot first second].each { |name| assert_cpu 0.2, server.total(:cpu, under: "Object##{name}") }
  end
end
