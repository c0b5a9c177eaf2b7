# frozen_string_literal: true

require_relative "helper"
require "profiler/listen/channel"

class DumpTest < IntegrationTest
  parallelize_me!

  SERVE = %(File.write("ready", ""); loop { serve; sleep 0.01 })
  ON_A_FILE = 'require "profiler/listen/channel"; ' \
              "Profiler.const_get(:Channel).define_singleton_method(:place) { Profiler.const_get(:SocketFile) };"

  def test_the_command_and_the_task_reach_a_process_that_opted_in
    write("Rakefile", 'require "profiler/tasks"')
    with_target(SERVE, env: { "PROFILER_LISTEN" => "1" }) do |pid|
      command = assert_success dump(pid, "0.3", "--mode", "cpu", "--labels", "host=a", "--out", "a.pb.gz")
      task = assert_success run_command(*RUBY, Gem.bin_path("rake", "rake"), "profiler:dump[#{pid},300ms]")
      profile = Pprof.read(path("a.pb.gz"))

      assert_equal ["#{path("a.pb.gz")}\n", "cpu"], [command.out, profile.default_type]
      assert_operator profile.total(:cpu, under: /serve/, host: "a"), :>, 0
      assert_operator Pprof.read(task.out.chomp).total(:wall), :>, 290 * MS
    end
  end

  def test_an_unwilling_or_dead_process_gets_a_message_and_no_signal
    gone = with_target(SERVE) do |pid, waiter|
      assert_refused(/process #{pid} is not listening.*Profiler.listen/, dump(pid, "0.1"))
      assert_predicate waiter, :alive?
      pid
    end

    assert_refused(/there is no process #{gone}/, dump(gone))
    assert_empty Dir.glob("*.pb.gz", base: dir)
  end

  def test_bad_arguments_are_usage_errors
    [[], %w[0], %w[abc], [Process.pid, "0"], [Process.pid, "9999"], [Process.pid, "1", "2"]].each do |words|
      assert_equal 2, dump(*words).status.exitstatus, words.inspect
    end
  end

  # Only root could start a process as another user, so the target is told that it is one.
  def test_another_user_is_refused
    with_target("Profiler.listen; def Process.euid = #{Process.euid + 1}; #{SERVE}") do |pid|
      assert_refused(/it belongs to another user/, dump(pid, "0.1"))
    end
  end

  def test_an_address_that_another_process_took_is_not_trusted
    skip "only Linux has abstract sockets" unless RUBY_PLATFORM.include?("linux")
    with_target(SERVE) do |pid|
      squatter = UNIXServer.new(internal(:AbstractSocket).address(pid))

      assert_refused(/process #{Process.pid} has taken its address/, dump(pid, "0.1"))
    ensure
      squatter&.close
    end
  end

  # As a process of the portable build does. A client of either build reaches it.
  def test_a_socket_file_is_private_and_goes_with_its_process
    stale = with_target("#{ON_A_FILE} Profiler.listen; #{SERVE}") { |pid| internal(:SocketFile).address(pid) }
    File.delete(path("ready"))
    with_target("#{ON_A_FILE} Profiler.listen; #{SERVE}") do |pid, waiter|
      file = internal(:SocketFile).address(pid)

      assert_equal [true, 0o700, false],
                   [File.socket?(file), File.stat(File.dirname(file)).mode & 0o777, File.exist?(stale)]
      assert_success dump(pid, "0.05")
      Process.kill(:TERM, pid)
      status_of(waiter)

      refute_path_exists file
    end
  end

  def test_a_folder_that_others_can_enter_is_refused
    FileUtils.mkdir(path("open"))
    File.chmod(0o755, path("open"))
    File.symlink(dir, path("link"))
    %w[open link].each do |folder|
      result = run_ruby("#{ON_A_FILE} Profiler.const_get(:SocketFile).define_singleton_method(:folder) { '#{folder}' }
                         Profiler.listen")

      assert_includes result.err, "#{folder} must be a folder of this user's that nobody else can enter (Profiler::Error)"
    end
  end

  def test_bad_requests_leave_the_listener_working
    with_target("Profiler.listen; #{SERVE}") do |pid|
      { ["?", 1 << 40, ""] => /over 65536 bytes/, ["x", 0, ""] => /other than a request/,
        ["?", 1, "\xFF"] => /seconds must be/, ["?", 18, "1\0PROFILER_MODE=no"] => /MODE/ }.each do |bytes, reason|
        channel = internal(:Channel).to(pid)
        channel.to_io.write(bytes.pack("aQ>a*"))

        assert_match reason, channel.read(limit: 1000, timeout: 60).last
        channel.close
      end
      assert_success dump(pid, "0.05")
    end
  end

  def test_ctrl_c_or_the_targets_exit_ends_a_dump_early_with_what_there_is
    with_target("Profiler.listen; #{SERVE}") do |target|
      %i[client target].each do |stopped|
        in_background(*PROFILER, *%W[dump #{target} 3600 -o #{stopped}.pb.gz], log: "dump.log") do |pid, waiter|
          eventually("the recording") { File.read(path("dump.log")).include?("recording") }
          sleep 0.1
          stopped == :client ? Process.kill(:INT, pid) : Process.kill(:TERM, target)

          assert_predicate status_of(waiter), :success?, File.read(path("dump.log"))
          assert_operator Pprof.read(path("#{stopped}.pb.gz")).total(:wall), :>, 90 * MS
        end
      end
    end
  end

  def test_a_daemon_listens_under_its_new_pid
    assert_ruby('Profiler.listen; Process.daemon(true); File.write("x", $$); File.rename("x", "pid"); sleep 120')
    wait_for_file("pid")
    pid = File.read(path("pid")).to_i

    assert_success dump(pid, "0.05")
  ensure
    Process.kill(:KILL, pid) if pid
  end

  def test_the_variable_can_be_off_or_wrong
    { "0" => /\A\z/, "maybe" => /\Aprofiler: .*PROFILER_LISTEN must be.*\n\z/ }.each do |value, warning|
      result = assert_ruby("print Thread.list.size", env: { "PROFILER_LISTEN" => value })

      assert_equal "1", result.out
      assert_match warning, result.err
    end
  end

  private

  def dump(*words) = run_command(*PROFILER, "dump", *words.map(&:to_s))

  def with_target(code, env: {})
    write("target.rb", "#{WORK}work :serve\n#{code}")
    in_background(*RUBY, "-rprofiler", "target.rb", env: UNBUNDLED.merge(env)) do |pid, waiter|
      wait_for_file("ready")
      yield pid, waiter
    end
  end

  def assert_refused(message, result)
    assert_equal [1, ""], [result.status.exitstatus, result.out]
    assert_match message, result.err
  end
end
