# frozen_string_literal: true

require "rbconfig"
require "tmpdir"
require_relative "autopsy"

# Runs Ruby in a child process with a deadline, so that a crash or a hang fails one test and no more.
module Child
  Result = Struct.new(:out, :err, :status)

  # The folders that hold the gem's Ruby files and its extension, which may differ.
  LOAD_PATH = %w[profiler/profiler profiler/version].map do |feature|
    File.dirname($LOAD_PATH.resolve_feature_path(feature).last, 2)
  end.uniq.freeze
  RUBY = [RbConfig.ruby, *LOAD_PATH.map { |folder| "-I#{folder}" }].freeze

  # A folder that lasts for one test. Children run in it.
  def dir = @dir ||= File.realpath(Dir.mktmpdir("profiler-test"))

  def after_teardown
    FileUtils.remove_entry(@dir) if @dir
    super
  end

  # Runs a command in its own process group, which is killed when the deadline passes.
  def run_command(*command, env: {}, deadline: 60, chdir: dir, **spawn_options)
    Dir.mktmpdir("profiler-output") do |folder|
      out, err = %w[out err].map { |name| File.join(folder, name) }
      pid = Process.spawn(env, *command, in: File::NULL, out:, err:, chdir:, pgroup: true, **spawn_options)
      waiter = Process.detach(pid)
      finished = waiter.join(deadline)
      evidence = examine_and_kill(pid, err) unless finished
      result = Result.new(File.read(out, encoding: "UTF-8"), File.read(err, encoding: "UTF-8"), waiter.value)
      flunk "still running after #{deadline} s: #{command.last}\n#{result.err.scrub}\n#{evidence}" unless finished
      result
    end
  end

  # Runs `code` as script.rb, with the gem loaded. `flags` go to the interpreter.
  def run_ruby(code, flags: [], **options)
    File.write(File.join(dir, "script.rb"), code)
    run_command(*RUBY, *flags, "-rprofiler", "script.rb", **options)
  end

  # Like run_ruby, but the child must succeed.
  def assert_ruby(code, **options)
    result = run_ruby(code, **options)

    assert_predicate result.status, :success?, "#{result.status}\n#{result.err.scrub[0, 4000]}"
    result
  end

  private

  def examine_and_kill(group, err)
    pids = Autopsy.processes(group, err)
    Autopsy.report(pids)
  ensure
    [-group, *pids].each do |pid|
      Process.kill(:KILL, pid)
    rescue Errno::ESRCH
      next
    end
  end
end
