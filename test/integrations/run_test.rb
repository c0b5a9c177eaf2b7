# frozen_string_literal: true

require_relative "run_case"
require "io/wait"
require "pty"

class RunTest < RunCase
  parallelize_me!

  def test_the_output_and_the_status_are_the_commands_and_the_report_is_on_stderr
    result = profile_script("first; puts ARGV.inspect; exit 3", "--mode", "cpu", "--max-depth=99", after: ["-v", "a b"])

    assert_equal [3, %(["-v", "a b"]\n)], [result.status.exitstatus, result.out]
    assert_match(/Object#first.*#{path("out.pb.gz")}/m, result.err)
    assert_equal "cpu", profile.default_type
    assert_worked profile, "first"
    assert_empty Dir.children(path("scratch"))
  end

  def test_switches_take_values_and_memory_is_recorded
    code = "def keep = Array.new(20_000) { Object.new }; $kept = keep"
    assert_success profile_script(code, "--allocations", "10", "--heap", "--labels", "run=a", "--quiet")

    %w[alloc_objects inuse_objects].each do |type|
      assert_in_delta 20_000, profile.total(type, under: "Object#keep", run: "a"), 6000, type
    end
    assert_empty profile.comments.grep(/Ractor/)
  end

  def test_native_frames_reach_the_profile
    skip "the portable build has no native frames" unless Profiler.features[:native_frames]
    assert_success profile_script("Work.churn(0.05)", "--native", "--quiet")

    assert_operator profile.total(:cpu, under: /churn\z/) { |sample| sample.frames.last.address.positive? }, :>, 0
  end

  def test_forks_and_ruby_children_end_in_one_profile_however_they_leave
    assert_success profile_script(<<~RUBY)
      first
      Process.wait(fork { second })
      Process.wait(fork { third || exit!(0) })
      system("sh", "-c", "cd / && #{RbConfig.ruby} -r#{path("work")} -e fourth", exception: true)
      begin
        exec "/no/such/program"
      rescue Errno::ENOENT
        fifth
      end
      exec RbConfig.ruby, "-r./work", "-e", "sixth"
    RUBY

    assert_worked profile, "first", "second", "third", "fourth", "fifth", "sixth"
    assert_equal 4, profile.samples.map { |sample| sample.labels["pid"] }.uniq.size
  end

  def test_an_exception_and_at_exit_blocks_are_covered
    write("early.rb", "at_exit { third }")
    write("script.rb", %(require "./work"; at_exit { second }; first; raise "broken"))
    result = run_command(*run_words, RbConfig.ruby, "-r./early", "script.rb", env: environment)

    assert_equal 1, result.status.exitstatus
    assert_worked profile, "first", "second", "third"
  end

  def test_minitest_under_a_gemfile_that_lacks_the_gem
    slow!
    write("Gemfile", 'gem "minitest"')
    write("a_test.rb", <<~RUBY)
      require "./work"
      require "minitest/autorun"
      class ATest < Minitest::Test
        def test_it = first || assert_equal(%w[minitest], Bundler.definition.dependencies.map(&:name))
      end
    RUBY
    gems = { "GEM_PATH" => Gem.path.join(":") }
    result = assert_success run_command(*run_words, *bundle_exec, "a_test.rb", env: environment.merge(gems))

    assert_includes result.out, "1 runs, 1 assertions, 0 failures"
    assert_worked profile, "first"
  end

  def test_a_signal_reaches_the_command_once_and_the_profile_is_written
    write("script.rb", 'require "./work"; first; File.write("ready", ""); sleep')
    [[:INT, -1], [:INT, 1], [:TERM, -1], [:TERM, 1]].each do |signal, sign|
      FileUtils.rm_f([path("ready"), path("out.pb.gz")])
      in_background(*run_words, RbConfig.ruby, "script.rb", env: environment) do |pid, waiter|
        wait_for_file("ready")
        Process.kill(signal, sign * pid)

        assert_equal Signal.list[signal.name], status_of(waiter).termsig
        assert_worked profile, "first"
      end
    end
  end

  def test_the_terminal_is_the_commands_and_ctrl_c_arrives_once
    write("script.rb", <<~RUBY)
      seen = []
      %w[INT USR1].each { |name| trap(name) { seen << name } }
      puts "tty: \#{[$stdin, $stdout].all?(&:tty?)}, got \#{$stdin.gets.chomp}."
      sleep 0.01 while seen.empty?
      Process.kill(:USR1, Process.ppid) # Is relayed after any second INT would be.
      sleep 0.01 until seen.include?("USR1")
      puts "signals: \#{seen.join(" ")}."
    RUBY
    PTY.spawn(environment, *run_words, RbConfig.ruby, "script.rb", chdir: dir) do |screen, keys, pid|
      waiter = Process.detach(pid)
      keys.puts "hello"

      assert_equal "tty: true, got hello.", read_until(screen, /tty: .*\./)
      keys.write "\C-c"

      assert_equal "signals: INT USR1.", read_until(screen, /signals: .*\./)
      read_until(screen, /out\.pb\.gz/)

      assert_predicate status_of(waiter), :success?
    ensure
      kill_group(pid)
    end
  end

  def test_an_ignored_signal_stays_ignored
    write("script.rb", 'print trap("HUP", "DEFAULT")')

    assert_equal "IGNORE", run_command("nohup", *run_words, RbConfig.ruby, "script.rb", env: environment).out
  end

  def test_a_child_that_outlives_the_command_writes_a_file_of_its_own
    assert_success profile_script('first; fork { sleep 0.02 until File.exist?("go"); second }')
    write("go", "")
    late = eventually("the late file") { Dir.glob("out-*.pb.gz", base: dir).first }

    assert_worked Pprof.read(path(late)), "second"
    assert_worked profile, "first"
  end

  def test_mistakes_are_caught_before_the_command_runs
    mistakes = { %w[--interval 5 -- touch ran] => [2, /--interval must be/], [] => [2, /command/i],
                 %w[--out work.rb/x -- touch ran] => [1, /cannot write/], ["touch ran"] => [127, /touch ran/],
                 %w[--labels state=x -- touch ran] => [2, /sets the label "state" itself/],
                 %w[./work.rb] => [126, /Permission denied/], %w[true] => [0, /no Ruby process/] }
    mistakes.each do |words, (status, message)|
      result = run_command(*PROFILER, "run", *words, env: environment)

      assert_equal status, result.status.exitstatus, result.err
      assert_match message, result.err
    end
    assert_equal %w[scratch work.rb], Dir.glob("**/*", base: dir).sort
  end

  def test_a_rails_app_keeps_its_config_and_its_labels_when_the_gem_is_loaded_first
    slow!
    bundled!
    write("script.rb", <<~RUBY)
      require #{SHOP.dump}
      Rack::MockRequest.new(Shop::Application).get("/work/pack?cpu=50")
    RUBY
    env = { "SHOP_CONFIG" => "config.profiler.mode = :cpu" }
    assert_success run_command(*run_words, RbConfig.ruby, "script.rb", env:)

    assert_operator profile.total(:cpu, endpoint: "work#pack"), :>, 30 * MS
  end

  private

  def read_until(screen, pattern)
    text = (@screen ||= String.new)
    text << screen.readpartial(4096) while !text.match?(pattern) && screen.wait_readable(60)
    text[pattern]
  rescue Errno::EIO
    flunk "the terminal closed after:\n#{text}"
  end
end
