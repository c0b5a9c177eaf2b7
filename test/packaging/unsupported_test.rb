# frozen_string_literal: true

require "test_helper"
require "fileutils"
require_relative "../support/installing"

# An install with no extension. None of these has a compiler on its PATH.
class UnsupportedTest < ProfilerTest
  include Installing

  REASON = "this install of profiler cannot record or read profiles: it was installed with --disable-recording"

  def test_the_gem_installs_and_says_why_it_cannot_record
    env = { "GEM_HOME" => "#{dir}/gems", "GEM_PATH" => "#{dir}/gems", "PATH" => path_with("make") }
    succeed(tool("gem"), "build", "profiler.gemspec", "--output", "#{dir}/built.gem", chdir: ROOT)
    succeed(tool("gem"), *%W[install --local --no-document --install-dir #{dir}/gems built.gem -- --disable-recording],
            env:)

    assert_equal "false\n", succeed(RbConfig.ruby, "-rprofiler", "-e", "p Profiler.supported?", env:)
    assert_empty Dir.glob("gems/**/*.{so,o}", base: dir)
    assert_match(/NO  Recording .*disable-recording\s+Fix: Install/m,
                 outside(RbConfig.ruby, "gems/bin/profiler", "doctor", env:).out)
  end

  def test_other_systems_install_with_their_own_reason
    { 'RUBY_PLATFORM = "x64-mingw-ucrt"' => "needs Linux or macOS on x86-64 or arm64, and this is x64-mingw-ucrt",
      'RUBY_PLATFORM = "powerpc64le-linux"' => "and this is powerpc64le-linux",
      'RUBY_PLATFORM = "x86_64-freebsd14"' => "and this is x86_64-freebsd14",
      'RUBY_ENGINE = "truffleruby"' => "it needs CRuby, and this is truffleruby" }.each do |pretence, reason|
      install_extension(pretence:, env: { "PATH" => path_with("make") })

      assert_includes app("Profiler.start", install: false).err, "#{reason} (Profiler::UnsupportedError)"
    end
  end

  # From a git line or a path, RubyGems builds nothing on these.
  def test_another_ruby_needs_no_build_at_all
    File.write("#{dir}/jruby.rb", '$VERBOSE = nil; RUBY_ENGINE = "jruby"')
    code = "p Gem::Specification.load(#{"#{ROOT}/profiler.gemspec".dump}).extensions, Profiler.supported?"

    assert_equal "[]\nfalse\n", succeed(RbConfig.ruby, "-I#{ROOT}/lib", "-r./jruby", "-rprofiler", "-e", code)
  end

  def test_whatever_gives_a_profile_raises_the_reason
    result = app(<<~RUBY)
      [-> { Profiler.start }, -> { Profiler.start }, -> { Profiler.run { puts "ran" } }, -> { Profiler::Recording.start },
       -> { Profiler.load("app.rb") }, -> { Profiler.heap_snapshot }].each do |call|
        call.call
      rescue Profiler::UnsupportedError => e
        puts e.message
      end
      p Profiler.running?, Profiler.stop
    RUBY

    assert_match(/\A(#{REASON}.*\n){6}false\nnil\n\z/o, result.out, result.err)
  end

  def test_the_api_has_the_same_names_and_no_feature
    code = "scope = Profiler.const_get(:Scope)
            p (scope.singleton_methods - [:new]).sort, scope.instance_methods(false).sort
            p Profiler.singleton_methods.sort, Profiler.constants.sort, Profiler.features.keys.sort"

    assert_equal "#{assert_ruby(code).out}[false]\n", app("#{code}, Profiler.features.values.uniq").out
    assert_predicate Profiler, :supported?
  end

  def test_work_passes_through_in_silence
    result = app(<<~RUBY)
      p Profiler.with_labels(job: "Invoice") { Profiler.label(step: 1); :done }
      #{REQUESTS_AND_JOBS.gsub("OPTIONS", "")}
    RUBY

    assert_equal [%(:done\n#{PASSED}), ""], [result.out, result.err]
  end

  def test_each_way_in_that_was_asked_to_record_logs_one_line
    result = app("2.times { Profiler.listen }\n#{REQUESTS_AND_JOBS.gsub("OPTIONS", "fraction: 1.0")}")

    assert_equal PASSED, result.out
    assert_match(/\A(profiler: .*#{REASON}.*\n){3}\z/o, result.err)
    refute_path_exists "#{dir}/tmp"
  end

  def test_continuous_mode_does_not_stop_the_boot
    result = app(<<~RUBY)
      p Array.new(2) { Profiler::Continuous.start(application_name: "shop", directory: "archive") }
      p Profiler::Continuous.running?, Profiler::Continuous.stop, Thread.list.size
      puts Profiler::Continuous.status[:last_error]
    RUBY

    assert_match(/\A\[false, false\]\nfalse\nfalse\n1\ncould not start: #{REASON}/o, result.out)
    assert_match(/\Aprofiler: continuous profiling could not start: #{REASON}.*\n\z/o, result.err)
    refute_path_exists "#{dir}/archive"
    succeed(*installed_ruby, "#{ROOT}/test/platform/pass_through.rb")
  end

  def test_a_rails_app_with_opentelemetry_boots_and_serves
    slow!
    install_extension("--disable-recording")
    File.write("#{dir}/app.rb", RAILS)
    result = run_command(*installed_ruby, "app.rb")

    assert_equal "false\n#{"200 hello\n" * 2}performed\n", result.out, result.err
    assert_equal 3, result.err.lines.grep(/#{REASON}/o).size, result.err
  end

  def test_a_budget_skips_with_the_reason
    result = app(<<~RUBY)
      require "profiler/minitest"
      test = Class.new(Minitest::Test) { def test_it = assert_profile(allocations: 0) { puts "ran" } }.new(:test_it).run
      puts test.skipped?, test.failure.message
    RUBY

    assert_match(/\Atrue\n#{REASON}/o, result.out, result.err)
  end

  def test_autostart_lets_the_program_run
    result = app('require "profiler/autostart"; puts "ran"')

    assert_equal "ran\n", result.out
    assert_match(/\Aprofiler: not profiling: #{REASON}.*\n\z/o, result.err)
  end

  def test_commands_give_the_reason_but_still_their_help
    install_extension("--disable-recording")
    commands = succeed(*profiler, "--help").scan(/^  ([a-z]+)  /).flatten - ["doctor"]

    assert_includes commands, "report"
    commands.each do |command|
      result = outside(*profiler, command, "1")

      assert_equal [1, ""], [result.status.exitstatus, result.out], command
      assert_match(/\Aprofiler: #{REASON}.*\n\z/o, result.err)
    end
    assert_includes succeed(*profiler, "report", "--help"), "Usage: profiler report"
    assert_equal 1, outside(*profiler, "doctor").status.exitstatus
  end

  PASSED = %([200, ["content-type"], ["hello"]]\n:performed\n) * 2
  REQUESTS_AND_JOBS = <<~RUBY
    stack = Profiler::Middleware.new(->(_env) { [200, { "content-type" => "text/plain" }, ["hello"].each] }, OPTIONS)
    2.times do
      status, headers, body = stack.call("REQUEST_METHOD" => "GET", "PATH_INFO" => "/")
      p [status, headers.keys, body.enum_for(:each).to_a]
      body.close if body.respond_to?(:close)
      p Profiler::SidekiqMiddleware.new(OPTIONS).call(nil, { "class" => "Invoice", "args" => [] }, "default") { :performed }
    end
  RUBY
  RAILS = <<~'RUBY'
    %w[rails action_controller/railtie active_job/railtie profiler profiler/opentelemetry].each { require _1 }
    class App < Rails::Application
      config.root = Dir.pwd
      config.eager_load = false
      config.secret_key_base = "secret"
      config.hosts.clear
      config.logger = Logger.new($stderr, level: :warn)
      config.profiler.fraction = 1
      config.profiler.listen = true
      config.profiler.continuous = { application_name: "shop", directory: "archive" }
    end
    App.initialize!
    OpenTelemetry.tracer_provider = OpenTelemetry::SDK::Trace::TracerProvider.new
    class HomeController < ActionController::Base
      def show = OpenTelemetry.tracer_provider.tracer("shop").in_span("show") { render plain: "hello" }
    end
    class InvoiceJob < ActiveJob::Base
      def perform = puts("performed")
    end
    App.routes.draw { root "home#show" }
    p Profiler.supported?
    2.times { Rack::MockRequest.new(App).get("/").then { puts "#{_1.status} #{_1.body}" } }
    InvoiceJob.perform_now
  RUBY

  private

  def profiler = [*installed_ruby, "#{ROOT}/exe/profiler"]

  def app(code, install: true)
    install_extension("--disable-recording") if install
    File.write("#{dir}/app.rb", code)
    outside(*installed_ruby, "-rprofiler", "app.rb")
  end
end
