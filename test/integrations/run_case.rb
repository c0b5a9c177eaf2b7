# frozen_string_literal: true

require_relative "helper"

# For tests of `profiler run` and of autostart.
class RunCase < IntegrationTest
  def setup
    Dir.mkdir(path("scratch"))
    write("work.rb", "#{WORK}work(*%i[first second third fourth fifth sixth])")
  end

  private

  def environment = UNBUNDLED.merge("TMPDIR" => path("scratch"))
  def run_words(*flags) = [*PROFILER, "run", "--out", "out.pb.gz", *flags, "--"]
  def bundle_exec = [RbConfig.ruby, Gem.bin_path("bundler", "bundle"), "exec", RbConfig.ruby]
  def profile = Pprof.read(path("out.pb.gz"))

  # It outlives the command, and its last act is to remove the parts.
  def wait_for_daemon
    wait_for_file("out.pb.gz")
    eventually("the parts to go") { Dir.empty?(path("scratch")) }
  end

  def profile_script(code, *flags, after: [])
    write("script.rb", %(require "./work"\n#{code}))
    run_command(*run_words(*flags), RbConfig.ruby, "script.rb", *after, env: environment)
  end

  def autostart(code, variables = {})
    write("script.rb", %(require "./work"\n#{code}))
    env = environment.merge("RUBYOPT" => "-rprofiler/autostart", "PROFILER_OUT" => "out.pb.gz").merge(variables)
    run_command(*RUBY, "script.rb", env:)
  end
end
