# frozen_string_literal: true

require_relative "run_case"

class AutostartTest < RunCase
  parallelize_me!

  def test_autostart_does_the_same_with_no_wrapper
    result = assert_success autostart(<<~RUBY, "PROFILER_INTERVAL" => "500")
      first
      Dir.chdir("/")
      Process.wait(fork { second })
      system(RbConfig.ruby, "-r#{path("work")}", "-e", "third")
      exec RbConfig.ruby, "-r#{path("work")}", "-e", "trap('TERM') { exit!(0) }; fourth; Process.kill(:TERM, $$); sleep"
    RUBY

    assert_equal ["profiler: wrote #{path("out.pb.gz")}\n", 500_000], [result.err, profile.period]
    assert_worked profile, "first", "second", "third", "fourth"
    assert_empty Dir.children(path("scratch"))
  end

  def test_autostart_leaves_no_folder_when_the_next_program_is_not_ruby
    assert_success autostart('first; (exec "/no/such/program" rescue second); exec "true"')

    assert_worked profile, "first", "second"
    assert_empty Dir.children(path("scratch"))
  end

  def test_autostart_carries_a_format_that_it_cannot_read_back_across_an_exec
    assert_success autostart('first; exec RbConfig.ruby, "-r./work", "-e", "second"', "PROFILER_OUT" => "out.txt")

    assert_equal %w[first second], File.read(path("out.txt")).scan(/Object#(first|second)/).flatten.uniq.sort
    assert_empty Dir.children(path("scratch"))
  end

  def test_autostart_and_the_railtie_start_continuous_profiling
    slow!
    bundled!
    code = "print Profiler::Continuous.running?; Profiler::Continuous.stop"
    variables = { "PROFILER_DIRECTORY" => "auto", "PROFILER_OUT" => nil }
    config = { "SHOP_CONFIG" => "config.profiler.continuous = { directory: 'rails' }" }

    assert_equal "true", autostart("first; #{code}", variables).out
    assert_equal "true", run_command(*RUBY, "-r#{SHOP}", "-e", "sleep 0.05; #{code}", env: config).out
    assert_equal %w[auto rails], Dir.glob("**/*.pb.gz", base: dir).map { |file| File.dirname(file) }.uniq.sort
  end

  def test_a_directory_alone_starts_continuous_profiling
    result = assert_success autostart("first", "PROFILER_DIRECTORY" => "auto", "PROFILER_OUT" => nil)

    assert_equal ["", profiles("auto")], [result.err, Dir.glob(path("**/*.pb.gz"))]
    assert_worked Pprof.read(profiles("auto").fetch(0)), "first"
  end

  def test_autostart_follows_a_daemon
    assert_success autostart("first; Process.daemon; second")
    wait_for_daemon

    assert_worked profile, "first", "second"
  end

  def test_a_bad_variable_is_one_line_and_the_app_starts
    { "PROFILER_MODE" => "fast\nslow", "PROFILER_OUT" => "work.rb/x" }.each do |name, value|
      result = assert_success autostart("system(RbConfig.ruby, '-e', 'print :started')", name => value)

      assert_equal "started", result.out
      assert_match(/\Aprofiler: not profiling: (PROFILER_MODE must be|cannot write).*\n\z/, result.err)
    end
  end

  def test_autostart_activates_no_gem_and_starts_no_thread_unless_it_listens
    code = "p Gem.loaded_specs.keys, Thread.list.size"
    plain = run_command(RbConfig.ruby, "-e", code, env: environment).out

    assert_equal plain, autostart(code).out
    listening = autostart(code, "PROFILER_LISTEN" => "1", "PROFILER_OUT" => nil)

    assert_equal [plain.sub(/1$/, "2"), ""], [listening.out, listening.err]
  end

  def test_a_killed_child_is_named
    result = assert_success autostart("first; Process.wait(fork { print $$; $stdout.flush; Process.kill(:KILL, $$) })")

    assert_includes result.err, "profiler: the profile lacks process #{result.out}, which was killed"
  end

  def test_an_extension_that_is_not_built_gets_a_hint
    FileUtils.cp_r(File.expand_path("../../lib", __dir__), path("lib"))
    FileUtils.rm_f(Dir.glob(path("lib/profiler/profiler.*")))
    %w[profiler profiler/autostart].each do |feature|
      result = run_command(RbConfig.ruby, "--disable-gems", "-Ilib", "-r#{feature}", "-e", "1", env: environment)

      assert_match(/extension is not built.*`path:`.*rake compile` in #{dir}/, result.err)
    end
  end
end
