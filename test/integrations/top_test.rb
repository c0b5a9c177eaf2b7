# frozen_string_literal: true

require_relative "helper"
require_relative "../support/puma_server"
require "io/console"
require "pty"

class TopTest < IntegrationTest
  parallelize_me!

  ENTER = "\e[?1049h"
  LEAVE = "\e[?7h\e[?25h\e[?1049l"
  # Says in a file whether anything is recording.
  BUSY = <<~'RUBY'
    Profiler.listen
    def recording? = ObjectSpace.each_object(Profiler::Recording).any?(&:running?)
    File.write("ready", "")
    loop do
      Profiler.with_labels(endpoint: "carts#\e[31mshow") { serve; sleep 0.02 }
      recording? ? File.write("recording", "") : Dir.glob("recording").each { File.unlink(_1) }
    end
  RUBY
  SPIN = 'run ->(env) { Profiler.with_labels(endpoint: "spin") { 300_000.times { _1 * 2 } } && [200, {}, []] }'

  # The far side of a pseudo-terminal.
  class Session
    attr_reader :pid, :output

    def initialize(command, dir)
      @master, @slave = PTY.open
      @slave.winsize = [30, 100]
      @output = String.new
      @pid = Process.spawn({ "TERM" => "xterm", "NO_COLOR" => nil }, *command, chdir: dir, pgroup: true,
                                                                               %i[in out err] => @slave)
      @reader = Thread.new { loop { @output << @master.readpartial(4096) } }
    end

    def press(keys) = @master.write(keys)
    def resize(*size) = @slave.winsize = size
    def echo? = @slave.echo?

    # The last whole frame, without its codes.
    def screen = output.scan(/\e\[H((?:(?!\e\[H).)*\e\[7m[^\e]*\e\[0m)/m).flatten.last.to_s.gsub(/\e\[\d*[Km]|\r/, "")

    def close
      @reader.kill.join
      [@master, @slave].each(&:close)
    end
  end

  def test_a_pipe_gets_plain_snapshots_and_a_file_gets_what_was_seen
    with_target do |pid|
      result = assert_success top(pid, "-n", "3", "-d", "0.3", "-o", "seen.pb.gz")
      snapshots = result.out.split(/^(?=profiler top #{pid} at )/)

      assert_equal 3, snapshots.size
      assert_match(/ CPU \+ .*^ +#{pid}( +\d+%){4} +[\d.]+ MiB$.*carts#\\e\[31mshow.*^Methods by self/m, result.out)
      refute_includes result.out, "\e"
      assert_operator Pprof.read(path("seen.pb.gz")).total(:cpu, under: /serve/), :>, 0
    end
  end

  def test_keys_change_the_view_pause_and_save
    slow!
    with_terminal do |session|
      { "" => /By endpoint.*Methods by self/m, "v" => /Lines by self/, "\e[At" => /Lines by total/,
        "car" => /since the start, CPU time, app code$/, "p" => /^Paused/ }.each do |keys, shown|
        session.press(keys)
        eventually(shown) { shown.match?(session.screen) }
      end
      session.press("s")
      saved = eventually("the file") { session.screen[/Saved (\S+)/, 1] }
      session.resize(8, 40)
      eventually("a smaller frame") { session.screen.split("\n").then { [_1.size, _1.map(&:size).max] } == [8, 40] }
      session.press("q")

      assert_predicate restored(session), :success?
      assert_operator Pprof.read(path(saved)).total(:wall, under: /serve/), :>, 0
    end
  end

  def test_the_terminal_is_given_back_however_it_ends
    slow!
    [->(session, _) { session.press("\C-c") }, ->(session, _) { Process.kill(:TERM, session.pid) },
     ->(_, target) { Process.kill(:KILL, target) }].each do |ending|
      with_terminal do |session, target|
        ending.call(session, target)
        restored(session)
      end
    end
  end

  def test_suspending_gives_the_terminal_back_until_it_goes_on
    slow!
    with_terminal do |session|
      session.press("\C-z")
      eventually("the terminal") { session.output.include?(LEAVE) }
      eventually("the screen again") { Process.kill(:CONT, session.pid) && session.output.scan(ENTER).size == 2 }
      eventually("raw mode") { !session.echo? }
      session.press("q")
      restored(session)
    end
  end

  def test_a_killed_client_leaves_nothing_recording
    with_target do |pid|
      in_background(*PROFILER, "top", "-d", "1000", pid.to_s, log: "top.log") { wait_for_file("recording") }

      assert eventually("the end of the recording") { !File.exist?(path("recording")) }
    end
  end

  def test_a_cluster_is_followed_as_its_workers_stall_and_are_replaced
    slow!
    rackup = write("config.ru", %(require "profiler"; Profiler.listen; #{SPIN}))
    PumaServer.run(dir:, rackup:, workers: 2) do |server|
      first, second = server.worker_pids
      in_background(*PROFILER, "top", "-d", "0.2", server.pid.to_s, log: "top.log") do
        eventually("an endpoint") { server.get("/") && printed?(/3 processes.*^ .* spin$/m) }
        Process.kill(:STOP, first)
        Process.kill(:KILL, second)
        eventually("the stall") { printed?(/process #{first} has not answered for \d+ s: `profiler stacks #{first}`/) }
        Process.kill(:CONT, first)

        assert eventually("the new worker") { server.worker_pids[2]&.then { |pid| printed?(/^ +#{pid} +\d+%/) } }
      end
    end
  end

  def test_a_refusal_or_a_wrong_command_line_is_an_error
    with_target("Profiler.listen; def Process.euid = #{Process.euid + 1}; File.write('ready', ''); sleep") do |pid|
      result = top(pid)

      assert_equal [1, "profiler: no profile from process #{pid}: it belongs to another user\n"],
                   [result.status.exitstatus, result.err]
      [%w[-d 0.01], %w[-n 0], %w[--by gem], %w[--interval soon], %w[7]].each do |words|
        assert_equal 2, top(pid, *words).status.exitstatus, words.inspect
      end
    end
  end

  private

  def top(pid, *words) = run_command(*PROFILER, "top", *words, pid.to_s)
  def printed?(pattern) = pattern.match?(File.binread(path("top.log")))

  def with_target(code = BUSY)
    FileUtils.rm_f(path("ready"))
    in_background(*RUBY, "-rprofiler", "-e", "#{WORK}work :serve; #{code}", env: UNBUNDLED) do |pid|
      wait_for_file("ready")
      yield pid
    end
  end

  def with_terminal
    with_target do |target|
      session = Session.new([*PROFILER, "top", "-d", "0.2", target.to_s], dir)
      eventually("the first update") { session.screen.include?("Processes") }

      refute_predicate session, :echo?
      yield session, target
    ensure
      kill_group(session.pid) if session
      session&.close
    end
  end

  # Returns its status.
  def restored(session)
    status = status_of(Process.detach(session.pid))
    eventually("the main screen") { session.output.rpartition(ENTER).last.include?(LEAVE) }

    assert_predicate session, :echo?
    status
  end
end
