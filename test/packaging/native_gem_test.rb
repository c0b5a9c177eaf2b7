# frozen_string_literal: true

require "test_helper"
require "rubygems/package"
require_relative "../support/installing"

# Builds the platform gem, and uses it on every Ruby with no compiler on the PATH and no protobuf-c to load.
class NativeGemTest < ProfilerTest
  include Installing

  slow!

  SCRIPT = <<~RUBY
    require "profiler"
    def spin = 3_000_000.times { |number| number * number }
    Profiler.run(out: "app.pb.gz") { spin }
    puts $LOADED_FEATURES.grep(/profiler\\.so\\z/), File.read("/proc/self/maps").scan(/libprotobuf.*/)
  RUBY

  def test_it_installs_and_profiles_on_every_ruby
    skip "the platform gem is for x86-64 Linux with glibc" unless RUBY_PLATFORM.match?(/\Ax86_64-linux(-gnu)?\z/)
    FileUtils.rm_rf("#{ROOT}/pkg")
    succeed(tool("bundle"), "exec", "rake", "native", "gem", chdir: ROOT, env: ENV.slice("BUNDLE_PATH"))
    package = Gem::Package.new(Dir.glob("#{ROOT}/pkg/*.gem").fetch(0))

    assert_equal ["x86_64", "linux", []], [package.spec.platform.cpu, package.spec.platform.os, package.spec.extensions]
    %w[3.1 3.2 3.3 3.4 4.0].each { |version| assert_works(package.gem.path, version) }
  end

  private

  def assert_works(gem, version)
    ruby = ruby_for(version)
    home = "#{dir}/#{version}"
    env = { "GEM_HOME" => home, "GEM_PATH" => home, "PATH" => "#{dir}/nothing" }
    install = 'require "rubygems/gem_runner"; Gem::GemRunner.new.run(ARGV)'
    succeed(ruby, "-e", install, "install", "--local", "--no-document", "--install-dir", home, gem, env:)
    extension, *libraries = succeed(ruby, "-e", SCRIPT, env:).lines(chomp: true)

    assert_match(%r{\A#{home}/.*/#{version}/profiler\.so\z}, extension)
    assert_empty libraries
    refute_match(/protobuf|libruby|PATH/, succeed("readelf", "--dynamic", extension))
    assert_operator Pprof.read("#{dir}/app.pb.gz").total(:cpu, under: "Object#spin"), :>, 0
    assert_includes succeed(ruby, "#{home}/bin/profiler", "report", "app.pb.gz", env:), "Object#spin"
    assert_match(/Copyright.*Dave Benson.*Redistribution/m,
                 File.read(*Dir.glob("#{home}/gems/*/licenses/protobuf-c.txt")))
  end

  def ruby_for(version)
    return RbConfig.ruby if RUBY_VERSION.start_with?("#{version}.")

    succeed("#{ROOT}/bin/with-ruby", "--static", version, "ruby", "-e", "print RbConfig.ruby")
  end
end
