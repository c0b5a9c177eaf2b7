# frozen_string_literal: true

require "etc"
require "fileutils"
require "tmpdir"

# On macOS nothing may break an install. So the extension is built and tried here, and left out if that fails.
module MacOS
  AGAIN = "then `bundle pristine profiler` or `gem pristine profiler`"
  LIB = File.expand_path("../../../lib", __dir__)
  TRIAL_SECONDS = 60
  TRIAL = "Profiler.run { 1_000_000.times { |number| number * number } }.to_pprof"

  # The extension was configured, but is of no use.
  class Broken < StandardError; end

  class << self
    def configure_or_fall_back
      yield
      make
      try
    rescue StandardError, ScriptError, SystemExit => e
      NoExtension.install(reason(e))
    end

    # A Mac can have both Homebrews, and only the one for Ruby's own processor will link.
    def homebrew(formula, header)
      prefixes = %w[/opt/homebrew /usr/local].rotate(RUBY_PLATFORM.include?("x86_64") ? 1 : 0)
      prefixes.unshift(*ENV.fetch("HOMEBREW_PREFIX", nil)) unless prefixes.include?(ENV.fetch("HOMEBREW_PREFIX", nil))
      folders = prefixes.flat_map { |prefix| ["#{prefix}/opt/#{formula}", prefix] }
      folders.find { |folder| File.exist?("#{folder}/include/#{header}") }
    end

    private

    def reason(error)
      if error.is_a?(Broken)
        "#{error.message}. Please report that, with the gem's mkmf.log"
      elsif error.respond_to?(:library)
        "it #{error.message}. Run `brew install #{error.library}`, #{AGAIN}"
      else
        "it could not be configured (#{error.message.lines.first.to_s.chomp}). Run `xcode-select --install`, #{AGAIN}"
      end
    end

    def make = run("does not compile", ENV.fetch("MAKE", "make").shellsplit.push("-j#{Etc.nprocessors}"), seconds: nil)

    # The linker leaves undefined names to the loader, so only loading shows that all of them exist.
    def try
      Dir.mktmpdir("profiler") do |folder|
        FileUtils.mkdir("#{folder}/profiler")
        FileUtils.cp("profiler.#{RbConfig::CONFIG["DLEXT"]}", "#{folder}/profiler")
        command = [RbConfig.ruby, "--disable-gems", "-I", folder, "-I", LIB, "-rprofiler", "-e", TRIAL]
        run("does not work", command, seconds: TRIAL_SECONDS)
      end
    end

    def run(failure, command, seconds:)
      Dir.mktmpdir("profiler") do |folder|
        clean = ENV.keys.grep(/\A(RUBYOPT|RUBYLIB|PROFILER_.*)\z/).to_h { |name| [name, nil] }
        child = Process.detach(spawn(clean, *command, in: File::NULL, %i[out err] => "#{folder}/log"))
        Process.kill(:KILL, child.pid) unless child.join(seconds)
        next if child.value.success?

        output = File.read("#{folder}/log").scrub
        Logging.message("%s\n", output)
        raise Broken, "its extension #{failure} on this Mac (#{summary(output) || child.value})"
      end
    end

    def summary(output) = (output[/^.*(error|\[BUG\]).*$/i] || output.lines.first)&.strip&.slice(0, 300)
  end
end
