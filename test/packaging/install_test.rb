# frozen_string_literal: true

require "test_helper"
require_relative "../support/installing"

# Installs the gem both ways that users can, and uses it from outside the checkout.
class InstallTest < ProfilerTest
  include Installing

  slow!
  parallelize_me!

  SCRIPT = <<~RUBY
    require "profiler"
    def spin = 3_000_000.times { |number| number * number }
    Profiler.run(out: "app.pb.gz") { spin }.export("app.html")
    puts $LOADED_FEATURES.grep(%r{/profiler(/profiler)?\\.(rb|so)\\z})
  RUBY

  def test_a_built_gem
    env = { "GEM_HOME" => "#{dir}/gems", "GEM_PATH" => "#{dir}/gems" }
    succeed(tool("gem"), "build", "profiler.gemspec", "--output", "#{dir}/built.gem", chdir: ROOT)
    succeed(tool("gem"), "install", "--local", "--no-document", "--install-dir", "#{dir}/gems", "built.gem", env:)

    assert_profiles succeed(RbConfig.ruby, "-e", SCRIPT, env:)
    assert_includes succeed("#{dir}/gems/bin/profiler", "report", "app.pb.gz", env:), "Object#spin"
  end

  def test_a_git_line_in_a_gemfile
    File.write("#{dir}/Gemfile", %(gem "profiler", git: "file://#{repository}"\n))
    env = { "BUNDLE_PATH" => "#{dir}/bundle" }
    succeed(tool("bundle"), "install", env:)

    assert_profiles succeed(tool("bundle"), "exec", "ruby", "-e", SCRIPT, env:)
    assert_includes succeed(tool("bundle"), "exec", "profiler", "report", "app.pb.gz", env:), "Object#spin"
  end

  private

  def assert_profiles(output)
    loaded = output.lines(chomp: true)

    assert_equal %w[profiler.rb profiler.so], loaded.map { |path| File.basename(path) }.sort
    loaded.each { |path| assert_operator path, :start_with?, dir }
    assert_operator Pprof.read("#{dir}/app.pb.gz").total(:cpu, under: "Object#spin"), :>, 0
    assert_includes File.read("#{dir}/app.html"), "<script"
  end

  # The working tree as a repository, so that what is not yet committed is tested too.
  def repository
    "#{dir}/repository".tap do |path|
      FileUtils.mkdir(path)
      FileUtils.cp_r(%w[.gitignore profiler.gemspec exe ext lib].map { |name| "#{ROOT}/#{name}" }, path)
      succeed("git", "init", "--quiet", chdir: path)
      succeed("git", "add", ".", chdir: path)
      succeed("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false",
              "commit", "--quiet", "--message", "Snapshot", chdir: path)
    end
  end
end
