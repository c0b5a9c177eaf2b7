# frozen_string_literal: true

require_relative "../test_helper"
require_relative "work"

# Tests that profile a script in a child process. The script has Work's methods, and reports with `tell`.
class SamplerTest < ProfilerTest
  MS = 1_000_000
  BUSY_RACTOR_FLAGS = ["-W0", *("--disable-yjit" if Work::YJIT_BREAKS_RACTORS)].freeze
  BUILDS = Dir.mktmpdir("profiler-builds")
  Minitest.after_run { FileUtils.remove_entry(BUILDS) }

  # A profile as the test's own reader sees it, with the stats that it had in the child.
  class Told < Pprof
    attr_reader :stats

    def initialize(pprof:, stats:)
      super(pprof)
      @stats = stats
    end
  end

  # Runs the script and returns what it told.
  def told(script, flags: [], **options)
    assert_ruby("include Work; #{script}", flags: ["-r#{WORK_FILE}", *flags], **options)
    Marshal.load(File.binread(File.join(dir, "told"))).transform_values { |value| unpack(value) } # rubocop:disable Security/MarshalLoad
  end

  # The profile of `body`, after `setup` has run.
  def profile(body, options = nil, setup: nil, **child_options)
    told("#{setup}\ntell profile: Profiler.run(#{options}) {\n#{body}\n}", **child_options).fetch(:profile)
  end

  # Builds test/sampler/native/NAME.c as an extension, once, and returns the line that loads it.
  def extension(name) = "require #{shared_library("#{name}.c", File.join(BUILDS, "#{name}.so"), "-ldl").dump}"

  def shared_library(source, path, *flags)
    includes = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { |folder| "-I#{folder}" }
    source = File.expand_path("../sampler/native/#{source}", __dir__)
    File.exist?(path) || system("cc", "-shared", "-fPIC", *includes, source, *flags, "-o", path, exception: true)
    path
  end

  def portable? = !feature?(:native_frames)
  def feature?(name) = Profiler.features.fetch(name)
  def need_linux_build = portable? && skip("the portable build has no kernel timers and no native frames")
  def need(name) = feature?(name) || skip("this Ruby or kernel has no #{name}")

  # The JIT that this run of the tests has on, if any.
  def jit = %w[YJIT ZJIT].find { |name| RubyVM.const_defined?(name) && RubyVM.const_get(name).enabled? }&.downcase

  # Within a fraction, or a few samples, whichever is more.
  def assert_near(expected, actual, within: 0.03, slack: 3 * MS, message: nil)
    assert_in_delta expected, actual, [expected * within, slack].max, message
  end

  # For CPU time of a known length, whose ends fall between ticks. The CPU timer's are up to 10 ms apart.
  def assert_sampled(expected, actual, message: nil)
    assert_near expected, actual, within: 0.1, slack: (feature?(:perf_ticks) ? 10 : 25) * MS, message:
  end

  private

  def unpack(value)
    return value.map { |item| unpack(item) } if value.is_a?(Array)

    value.is_a?(Hash) && value.key?(:pprof) ? Told.new(**value) : value
  end
end
