# frozen_string_literal: true

require_relative "middleware_case"
require_relative "../support/puma_server"

# `stuck_after:` where Ruby can still run. test/sampler/watchdog_test.rb has the rest.
class StuckTest < MiddlewareCase
  def setup
    super
    @gate = Queue.new
  end

  def test_the_stack_is_logged_once_with_the_endpoint_and_labels
    app = stack(stuck_after: 0.01) do |env|
      env["sinatra.route"] = "GET /cart/:id"
      Profiler.with_labels(tenant: "a\nb\e[2J\u009b") { wait_at_gate }
    end
    text = while_stuck(-> { get(app, "/cart/7") }) { sleep 0.15 }

    assert_match(%r{\Aprofiler: GET /cart/:id \(GET /cart/7\) is stuck after [\d.]+ s in process #{Process.pid}}, text)
    assert_match(%r{is blocked\n  tenant: a b \[2J \n.*^    StuckTest#wait_at_gate  /\S*/stuck_test.rb:\d+$}m, text)
    assert_equal [[text], []], [@log, profiles]
  end

  def test_the_profile_so_far_is_written_and_the_final_one_replaces_it
    app = stack(stuck_after: 0.01, slower_than: 3600) { wait_at_gate && compute && ok }
    text = while_stuck(-> { @headers = get(app)[1] }) do
      @so_far = profiles

      assert_operator Pprof.read(@so_far.first).total(:wall, under: /wait_at_gate/), :>, 0
      sleep 0.002
    end
    drain

    assert_equal ["  its profile so far: #{@so_far.first}"], text.lines.last(@so_far.size)
    assert_equal 1, (profiles - @so_far).size
    assert_equal 1, profiles.size
    assert_worked profile_of(@headers), "compute"
  end

  def test_work_that_has_ended_or_whose_body_is_not_running_is_not_stuck
    quick = stack(stuck_after: 3600) { ok }
    unsent = stack(stuck_after: 1, lint: false) { [200, HEADERS.dup, Stream.new] }
    get(quick)
    body = Thread.new { unsent.call(env_for("/unsent"))[2] }.value
    slow = stack(stuck_after: 1) { [200, HEADERS.dup, Enumerator.new { wait_at_gate }] }
    text = while_stuck(-> { get(slow, "/streaming") })
    body.close

    assert_includes text, "profiler: GET /streaming is stuck"
    assert_equal [text], @log
  end

  def test_a_suspended_fiber_gets_its_own_stack
    app = stack(stuck_after: 0.01) { suspend && ok }
    fiber = Fiber.new { get(app) }
    fiber.resume
    text = eventually("the suspended stack") { @log.first }
    fiber.resume(true)

    assert_match(/^    (Fiber\.)?yield .*^    (StuckTest#)?suspend  /m, text)
  end

  def test_a_job_is_watched_too_and_one_inside_it_is_part_of_it
    sidekiq = Profiler::SidekiqMiddleware.new(stuck_after: 0.01, fraction: 1, logger: @log, directory: path("profiles"))
    text = while_stuck(-> { run_job(sidekiq, "Sync") { run_job(sidekiq, "Inner") { wait_at_gate } } }) do
      assert_operator Pprof.read(profiles.fetch(0)).total(:wall, under: /wait_at_gate/), :>, 0
    end

    assert_match(/\Aprofiler: Sync is stuck after .*wait_at_gate/m, text)
    assert_equal [[text], 2], [@log, profiles.size]
  end

  def test_a_worker_of_puma_that_is_killed_leaves_the_stack_and_the_profile
    slow!
    write("config.ru", <<~RUBY)
      require "profiler"
      use Profiler::Middleware, stuck_after: 0.1, fraction: 1, directory: "profiles"
      def wait_for_upstream = sleep
      run ->(env) { env["profiler.endpoint"] = "cart#pay"; wait_for_upstream }
    RUBY
    PumaServer.run(dir:, rackup: "config.ru", workers: 1, threads: 1, ruby: RUBY) do |server|
      client = Thread.new { assert_raises(EOFError, SystemCallError) { server.get("/cart") } }
      eventually("the log") { server.log.include?("its profile so far") }
      Process.kill(:KILL, worker = server.worker_pids.first)
      client.join

      assert_match(%r{cart#pay \(GET /cart\) is stuck .* #{worker}: thread puma.*\n.*sleep\n.*upstream}, server.log)
      assert_operator Pprof.read(profiles.fetch(0)).total(:wall, under: /wait_for_upstream/), :>, 0
      assert_match(/-cart\.pay-/, profiles.first)
    end
  end

  def test_the_option_is_a_positive_time
    [0, -1, "10"].each do |value|
      error = assert_raises(ArgumentError) { stack(stuck_after: value) { ok } }

      assert_includes error.message, "stuck_after must be a positive number of seconds"
    end
  end

  private

  def wait_at_gate = @gate.pop && ok
  def run_job(sidekiq, name, &) = sidekiq.call(nil, { "class" => name, "args" => [] }, "low", &)
  def suspend = Fiber.yield

  # Returns what was logged.
  def while_stuck(work)
    thread = Thread.new(&work)
    eventually("the log") { @log.first }.tap { yield if block_given? }
  ensure
    @gate << true
    thread.join
  end
end
