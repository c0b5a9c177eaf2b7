# frozen_string_literal: true

require_relative "../support/stall_test_case"

# `stuck_after:` while a thread keeps the GVL, and what its threads do to the process.
class WatchdogTest < StallTest
  APP = <<~RUBY.freeze
    require #{WORK_FILE.dump}
    def prepare = Work.spin(0.05)
    def serve(seconds, **options, &app)
      Profiler::Middleware.new(app, stuck_after: seconds, directory: "out/profiles", **options)
                          .call({ "REQUEST_METHOD" => "GET", "PATH_INFO" => "/cart" })
    end
    OK = [200, {}, []].freeze
  RUBY

  def test_a_request_that_keeps_the_gvl_leaves_its_stack_and_its_profile
    slow!
    with_target(APP + <<~RUBY) do
      ready
      serve(1, fraction: 1) do |env|
        env["profiler.request"].routed("cart", "pay")
        prepare
        stall
        OK
      end
    RUBY
      eventually("the log") { log.include?("<main>") }
      files = profiles
      so_far = Pprof.read(files.fetch(0))
      native = log.include?("is keeping the GVL") # On a very slow machine, it was still computing.
      release

      assert_match(%r{\Aprofiler: cart#pay \(GET /cart\) is stuck after}, log)
      assert_predicate status, :success?
      assert_equal [1, 1, 1], [files.size, profiles.size, log.scan("is stuck").size]
      assert_operator Pprof.read(profiles.first).total(:wall), :>=, so_far.total(:wall)
      skip "it had not reached the stall" unless native

      assert_match(/GVL\n    hold_gvl\n    stall  .*target.rb:1\n/, log)
      assert_match(/-cart\.pay-1000ms-/, files.first)
      assert_operator so_far.total(:cpu, under: /prepare/, endpoint: "cart#pay"), :>, 10 * MS
      assert_operator so_far.total(:wall, under: /hold_gvl/), :>, 300 * MS
      assert_in_delta so_far.duration_nanos, so_far.total(:wall), 10 * MS
    end
  end

  def test_a_logger_is_told_where_the_stack_went
    slow!
    with_target(APP + <<~RUBY) do
      lines = Queue.new
      def lines.warn(text) = push(text)
      ready
      serve(0.5, logger: lines) { stall; puts lines.pop; OK }
    RUBY
      eventually("the log") { log.include?("<main>") }
      release

      assert_predicate status, :success?
      assert_equal 1, log.scan("GET /cart is stuck").size
      assert_match(/the GVL was held, so the stack of .* went to standard error\n\z/, log)
    end
  end

  def test_a_deadlock_is_still_reported_and_a_child_watches_for_itself
    result = run_ruby(APP + <<~RUBY)
      lines = Queue.new
      def lines.warn(text) = push(text)
      serve(3600) { OK }
      Process.wait(fork { serve(0.01, logger: lines) { sleep 0.01 while lines.empty?; puts lines.pop; OK } })
      Queue.new.pop
    RUBY

    assert_match(/is stuck after/, result.out)
    assert_includes result.err, "No live threads left. Deadlock?"
  end

  # The child would find a lock taken, and on Ruby 3.4 wait for it forever.
  def test_a_fork_waits_for_a_native_thread_that_is_waking_a_ruby_one
    skip "the woken thread runs the hook itself before Ruby 3.3" if RUBY_VERSION < "3.3"
    result = assert_ruby(APP + <<~RUBY)
      #{extension("slow_wakeups")}
      serve(3600) { OK }
      Thread.pass until (Thread.list - [Thread.current]).all?(&:stop?)
      serve(0.01) { await_wakeup; p Process.wait2(fork { exit!(!in_wakeup?) }).last.success?; OK }
    RUBY

    assert_equal "true\n", result.out
  end

  private

  def profiles = Dir.glob("#{dir}/out/profiles/*.pb.gz")
end
