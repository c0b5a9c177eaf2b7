# frozen_string_literal: true

require "etc"
require "fileutils"

# Builds and installs the gem as users do, in the test's folder.
module Installing
  ROOT = File.expand_path("../..", __dir__)
  EXTCONF = "#{ROOT}/ext/profiler/extconf.rb".freeze

  def tool(name) = [RbConfig.ruby, "-S", name]

  # A PATH with these programs, RubyGems' own, and no other.
  def path_with(*programs)
    FileUtils.mkdir_p("#{dir}/path")
    [*programs, "ruby", "gem"].each do |name|
      found = ENV.fetch("PATH").split(":").map { |folder| "#{folder}/#{name}" }.find { |path| File.executable?(path) }
      FileUtils.ln_sf(found, "#{dir}/path/#{name}")
    end
    "#{dir}/path"
  end

  # The steps that RubyGems takes. `pretence` is Ruby that runs before extconf.rb, whose output is returned.
  def install_extension(*flags, pretence: nil, env: {})
    FileUtils.rm_rf(["#{dir}/build", "#{dir}/installed"])
    FileUtils.mkdir("#{dir}/build")
    File.write("#{dir}/pretence.rb", "$VERBOSE = nil\n#{pretence}")
    succeed(RbConfig.ruby, "-r#{dir}/pretence", EXTCONF, *flags, env:, chdir: "#{dir}/build").tap do
      succeed("make", "install", "sitearchdir=#{dir}/installed", env:, chdir: "#{dir}/build")
    end
  end

  # A Ruby that finds what install_extension left.
  def installed_ruby = [RbConfig.ruby, "-I#{dir}/installed", "-I#{ROOT}/lib"]

  # Runs a command with nothing of this checkout or its bundle in the environment.
  def outside(*command, env: {}, **options)
    ours = ENV.keys.grep(/\A(BUNDLE|RUBY(OPT|LIB)\z|GIT_)/).to_h { |name| [name, nil] }
    run_command(*command.flatten, env: ours.merge("MAKEFLAGS" => "-j#{Etc.nprocessors}", **env), deadline: 600,
                                  **options)
  end

  def succeed(*command, **options)
    result = outside(*command, **options)

    assert_predicate result.status, :success?, "#{command.join(" ")}\n#{result.out}#{result.err}"
    result.out
  end
end
