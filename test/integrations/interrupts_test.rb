# frozen_string_literal: true

require_relative "helper"

# What Timeout and rack-timeout do, at each line and return of ours in turn.
class InterruptsTest < IntegrationTest
  parallelize_me!

  # Ruby delivers an interrupt at a return, a jump or a call into C, and not on the way into an `ensure`.
  PRELUDE = <<~RUBY
    require "profiler/middleware"
    OURS = File.dirname($LOAD_PATH.resolve_feature_path("profiler/version").last)
    class Late < StandardError; end
    def running = ObjectSpace.each_object(Profiler.const_get(:Sampler)).count(&:running?)
    def in_scope? = Profiler.label(probe: 1)

    # Prints what went wrong, and then how many points were tried. The last return is the caller's to guard.
    def at_each_point(after: -> {})
      yield
      after.call
      (1..).each do |point|
        left = point
        sent = caught = false
        trace = TracePoint.new(:return, :b_return, :c_return) do |event|
          next unless event.path.start_with?(OURS) && (left -= 1).zero?

          sent = true
          Thread.current.raise(Late)
        end
        begin
          trace.enable(target_thread: Thread.current) { yield }
        rescue Late
          caught = true
        end
        after.call
        break print(point) unless sent

        puts "\#{point}: lost" unless caught
        abort "\#{point}: \#{running} recordings, scope: \#{in_scope?}" if running > 0 || in_scope?
      end
    end
  RUBY

  def test_a_request_leaks_nothing_and_loses_no_interrupt
    assert_survives <<~RUBY
      # These requests can come faster than their files are written.
      logger = Class.new { def warn(text) = text.include?("dropping profiles") || Kernel.warn(text) }.new
      app = Profiler::Middleware.new(->(_env) { [200, {}, ["ok"]] }, secret: "s", slower_than: 99, max_files: 2, logger:)
      at_each_point { app.call({ "HTTP_X_PROFILE" => "s", "sinatra.route" => "GET /" }) }
    RUBY
  end

  def test_a_streamed_request_ends_by_the_next_one_at_the_latest
    assert_survives <<~RUBY
      app = Profiler::Middleware.new(->(_env) { [200, {}, ["ok"].each] }, profile_if: proc { true }, slower_than: 99)
      other = Profiler::Middleware.new(->(_env) { [200, {}, []] })
      at_each_point(after: -> { other.call({}) }) { app.call({})[2].tap { |body| body.each { nil } }.close }
    RUBY
  end

  def test_a_job_leaks_nothing_and_loses_no_interrupt
    assert_survives <<~RUBY
      at_each_point { Profiler::SidekiqMiddleware.new(slower_than: 99).call(nil, { "class" => "A" }, "q") { 1 } }
    RUBY
  end

  def test_a_start_that_is_interrupted_leaves_no_recording
    result = assert_ruby(<<~RUBY)
      #{PRELUDE}
      Profiler::Recording.start.discard
      TracePoint.new(:c_return) { Thread.current.raise(Late) if _1.method_id == :start }.enable do
        Profiler::Recording.start
      rescue Late
        print running
      end
    RUBY

    assert_equal "0", result.out
  end

  def test_continuous_profiling_can_be_stopped_wherever_it_was_interrupted
    assert_survives <<~RUBY
      stop = lambda do
        Profiler::Continuous.stop
        Thread.list.each { |thread| thread.join if thread.name == "profiler last flush" }
      end
      at_each_point(after: stop) { Profiler::Continuous.start(directory: "out") && Profiler::Continuous.stop }
    RUBY
  end

  def test_the_apps_own_code_is_interrupted_at_once
    result = assert_ruby(<<~RUBY)
      require "timeout"
      hang = proc { sleep }
      body = Enumerator.new(&hang)
      body.define_singleton_method(:close, &hang)
      stack = ->(app, **options) { Profiler::Middleware.new(app, **options).call({}) }
      [-> { stack.call(hang, fraction: 1) }, -> { stack.call(nil, profile_if: hang) },
       -> { stack.call(proc { [200, {}, body] }, fraction: 1)[2].each { nil } },
       -> { stack.call(proc { [200, {}, body] }, fraction: 1)[2].close },
       -> { Profiler::SidekiqMiddleware.new(fraction: 1).call(nil, {}, "q", &hang) }].each do |work|
        Timeout.timeout(0.02) { work.call }
      rescue Timeout::Error
        print "."
      end
    RUBY

    assert_equal ".....", result.out
  end

  def test_a_body_that_was_dropped_on_a_thread_that_ended_is_finished_once_collected
    result = assert_ruby(<<~RUBY)
      #{PRELUDE}
      app = Profiler::Middleware.new(->(env) { [200, {}, env["body"]] }, slower_than: 99)
      20.times { Thread.new { app.call({ "body" => [].each }) && nil }.join }
      GC.start
      app.call({ "body" => [] })
      print running
    RUBY

    assert_operator result.out.to_i, :<, 5 # The GC is conservative.
  end

  private

  def assert_survives(code)
    result = assert_ruby(PRELUDE + code)

    assert_match(/\A\d{2,}\z/, result.out)
    assert_equal "", result.err
  end
end
