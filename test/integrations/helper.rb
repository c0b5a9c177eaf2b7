# frozen_string_literal: true

require "test_helper"
require "fileutils"
require "profiler/files/profile_name"

# A shell starts a background job with SIGINT ignored, which the tests' children would inherit.
trap("INT", "DEFAULT")

class IntegrationTest < ProfilerTest
  PROFILER = [*RUBY, File.expand_path("../../exe/profiler", __dir__)].freeze
  SHOP = File.expand_path("../support/shop/app.rb", __dir__)
  MS = 1_000_000

  # Variables under which a child starts as it would outside Bundler.
  UNBUNDLED = ENV.keys.grep(/\A(BUNDLER?_|RUBYOPT\z|RUBYLIB\z)/).to_h { |name| [name, nil] }.freeze

  # Source for scripts: `work :name` defines a method that computes for 50 ms of its thread's CPU time.
  WORK = <<~RUBY.freeze
    require #{WORK_FILE.dump}
    def work(*names) = names.each { |name| Object.class_eval "def \#{name} = Work.spin(0.05)" }
  RUBY

  # Collects what is logged.
  class Lines < Array
    alias warn push
  end

  # Bundler would be most of a child's time, so only a test that has called `bundled!` gets it.
  def run_command(*command, env: {}, **options) = super(*command, env: @bundled ? env : UNBUNDLED.merge(env), **options)

  private

  def bundled! = @bundled = true
  def newer_gems! = ENV["NEWER_GEMS"] || skip("needs the gems of bin/test-servers")
  def internal(name) = Profiler.const_get(name)
  def path(name) = File.join(dir, name)
  def write(name, text) = path(name).tap { |file| File.write(file, text) }

  def profiles(folder = "profiles")
    Dir.glob("*.pb.gz", base: path(folder)).sort.map { |name| path("#{folder}/#{name}") }
  end

  def eventually(what)
    12_000.times do
      result = yield
      return result if result

      sleep 0.005
    end
    flunk "still waiting for #{what}"
  end

  # Work of 50 ms is there, and only once.
  def assert_worked(profile, *methods)
    methods.each { |name| assert_includes (20 * MS)..(95 * MS), profile.total(:cpu, under: /#{name}\z/), name }
  end

  def assert_success(result)
    assert_predicate result.status, :success?, "#{result.status}\n#{result.out}#{result.err}"
    result
  end

  # Yields the pid of a command in a process group of its own, and a thread whose value is its status.
  def in_background(*command, env: {}, log: "background.log")
    pid = Process.spawn(env, *command, chdir: dir, pgroup: true, in: File::NULL, %i[out err] => [path(log), "w"])
    waiter = Process.detach(pid)
    yield pid, waiter
  ensure
    kill_group(pid) if pid
    waiter&.join
  end

  def kill_group(pid)
    Process.kill(:KILL, -pid)
  rescue Errno::ESRCH
    nil
  end

  def status_of(waiter) = waiter.join(60)&.value || flunk("the process is still running")
  def wait_for_file(name) = eventually(name) { File.exist?(path(name)) }
end
