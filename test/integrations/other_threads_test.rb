# frozen_string_literal: true

require_relative "helper"

# A request's profile has the work that other threads did for it, and nothing else of theirs.
class OtherThreadsTest < IntegrationTest
  parallelize_me!

  SERVE = <<~RUBY.freeze
    require "profiler"
    require "rack"
    require "rack/mock"
    #{WORK}
    work :answer
    work :unrelated
    def serve(app, times: 1)
      client = Rack::MockRequest.new(Profiler::Middleware.new(app, directory: "profiles", secret: "sesame"))
      Array.new(times) { client.get("/", "HTTP_X_PROFILE" => "sesame") }
    end
  RUBY

  def test_a_pool_thread_works_for_each_request_in_turn
    assert_ruby(<<~RUBY)
      #{SERVE}
      require "concurrent"
      pool = Concurrent::FixedThreadPool.new(1)
      others = Queue.new
      other = Thread.new { Concurrent::Future.execute(executor: pool) { unrelated }.wait while others.pop }
      app = lambda do |env|
        env["profiler.endpoint"] = "cart"
        Concurrent::Future.execute(executor: pool) { answer }.wait
        others << true
        sleep 0.2
        [200, {}, []]
      end
      serve(app, times: 3)
      others.close
      other.join
    RUBY

    assert_equal 3, profiles.size
    profiles.map { |file| Pprof.read(file) }.each do |profile|
      assert_worked profile, "answer"
      assert_equal profile.total(:cpu, under: "Object#answer"),
                   profile.total(:cpu, under: "Object#answer", endpoint: "cart")
      assert_empty profile.names.grep(/unrelated/)
    end
  end

  def test_every_live_action_is_in_its_requests_profile
    assert_ruby(<<~RUBY)
      #{SERVE}
      require "action_controller"
      class FeedController < ActionController::Base
        include ActionController::Live

        def show
          response.stream.write(answer.to_s)
        ensure
          response.stream.close
        end
      end
      serve(FeedController.action(:show), times: 3)
    RUBY

    assert_equal 3, profiles.size
    profiles.each { |file| assert_worked Pprof.read(file), "answer" }
  end

  def test_threads_that_outlive_a_request_add_no_waits_to_it
    result = assert_ruby(<<~RUBY)
      #{SERVE}
      app = ->(_env) { 3.times { Thread.new { sleep } }; sleep 0.3; [200, {}, []] }
      start = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
      timing = serve(app).first["server-timing"]
      puts Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond) - start, timing
    RUBY
    elapsed, timing = result.out.lines

    assert_includes (299 * MS)..elapsed.to_i, timing.scan(/dur=([\d.]+)/).flatten.sum(&:to_f) * MS
    assert_includes (299 * MS)..(elapsed.to_i + (100 * MS)), Pprof.read(profiles.first).total(:wall)
  end
end
