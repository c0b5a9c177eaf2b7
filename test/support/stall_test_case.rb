# frozen_string_literal: true

require_relative "sampler_test_case"
require "profiler/listen/stacks_client"

# A shell starts a background job with SIGINT ignored, which the tests' children would inherit.
trap("INT", "DEFAULT")

# Tests of a process that listens while it is in trouble. Its script has `stall`, which keeps the GVL in a system call
# until the test calls `release`, and gives whether a signal cut that call short.
class StallTest < SamplerTest
  PROFILER = [*RUBY, File.expand_path("../../exe/profiler", __dir__)].freeze
  UNBUNDLED = ENV.keys.grep(/\A(BUNDLER?_|RUBYLIB\z)/).to_h { |name| [name, nil] }
                 .merge("RUBYOPT" => ENV.fetch("RUBYOPT", "").split.grep(/\A--/).join(" ")).freeze

  private

  # Yields the pid once the script has called `ready`. Afterwards the script must have nothing to complain of.
  def with_target(script)
    File.write(File.join(dir, "target.rb"), "#{prelude}\n#{script}")
    input, @release = IO.pipe
    @pid = Process.spawn(UNBUNDLED, *RUBY, "-rprofiler", "target.rb",
                         chdir: dir, pgroup: true, in: input, %i[out err] => [File.join(dir, "log"), "w"])
    @waiter = Process.detach(@pid)
    eventually("the target") { File.exist?(File.join(dir, "ready")) }
    yield @pid
  ensure
    [input, @release].each { _1&.close }
    stop_target
  end

  def prelude
    "#{extension("host_calls")}; $stdout.sync = true; def stall = hold_gvl(0); " \
      'def ready = File.write("ready", ""); def asleep(*threads) = (Thread.pass until threads.all?(&:stop?))'
  end

  def stop_target
    Process.kill(:KILL, -@pid) if @pid
  rescue Errno::ESRCH
    nil
  ensure
    @waiter&.join
    FileUtils.rm_f(File.join(dir, "ready"))
  end

  def release = @release.write(".")
  def log = File.read(File.join(dir, "log"), encoding: "UTF-8").scrub
  def status = @waiter.join(60)&.value || flunk("the target is still running\n#{log}")
  def profiler(*words) = run_command(*PROFILER, *words.map(&:to_s), env: UNBUNDLED)
  def stacks(pid = @pid) = Profiler.const_get(:StacksClient).new(pid).call
  def names(thread) = thread.frames.map { |frame| frame.name[/[^#.]*\z/] }

  # The native thread's own answer.
  def native_stacks(pid = @pid)
    channel = Profiler.const_get(:Channel).to(pid) or return
    channel.ask(channel.class::NATIVE_STACKS)
    channel.read_threads
  ensure
    channel&.close
  end

  def await_stall(pid = @pid)
    eventually("the stall") do
      dump = native_stacks(pid)
      dump if dump&.holder && names(dump.holder).first == "hold_gvl"
    end
  end

  def eventually(what)
    deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + 60
    until (result = yield)
      flunk "still waiting for #{what}\n#{log}" if Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline
      sleep 0.005
    end
    result
  end
end
