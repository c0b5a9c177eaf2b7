# frozen_string_literal: true

require_relative "../support/stall_test_case"
require "profiler/listen/client"

# What the extension reads of threads, with the GVL and without it.
class ThreadDumpTest < StallTest
  SHOP = <<~RUBY
    class Shop
      def wait(queue) = queue.pop
      def checkout = stall
      def spin = (nil until $done)
    end
  RUBY

  def test_a_process_reads_its_own_threads
    told = told(SHOP + <<~RUBY)
      queue = Queue.new
      waiter = Thread.new { Profiler.with_labels(job: "Mail", shard: 7) { Shop.new.wait(queue) } }
      waiter.name = "mailer"
      Thread.pass until waiter.stop?
      sleep 0.05
      spinner = Thread.new { $spinning = true; Shop.new.spin }
      Thread.pass until $spinning
      Profiler.start(events: true)
      tell rows: Profiler.event(:search, "shoes") { Profiler.stacks }, pid: $$, line: __LINE__
    RUBY
    main, waiter, spinner = told[:rows].sort_by { |row| [%w[main mailer].index(row["name"]) || 2] }

    assert_equal [told[:pid], "running", true, { "search" => "shoes" }, nil],
                 main.values_at("pid", "state", "gvl", "labels", "seconds")
    assert_equal [File.join(dir, "script.rb"), told[:line]], main["frames"].first.values_at("file", "line")
    assert_equal ["blocked", false, { "job" => "Mail", "shard" => "7" }], waiter.values_at("state", "gvl", "labels")
    assert_includes 0.05..60, waiter["seconds"]
    assert_includes waiter["frames"].map { _1.values_at("name", "line") }.first(2), ["Shop#wait", 2]
    assert_equal ["gvl_wait", "Shop#spin", 4], [spinner["state"], *spinner["frames"].first.values_at("name", "line")]
  end

  def test_a_call_that_keeps_the_gvl_is_seen_and_not_disturbed
    with_target(SHOP + <<~RUBY) do
      early = Thread.new { Shop.new.wait(Queue.new) }
      early.name = "named before listening"
      asleep early
      Profiler.listen
      Thread.new { Thread.current.name = "spinner é"; $spinning = true; Shop.new.spin }
      Thread.new { sleep }.tap { asleep _1 }.kill.join
      Thread.pass until $spinning
      Profiler.start(events: true) if #{!portable?} # The portable build's ticks can cut a wait short as it begins.
      ready
      p Profiler.with_labels(endpoint: "cart#pay") { Profiler.event(:sql, "SELECT ?") { Shop.new.checkout } }
    RUBY
      await_stall
      eventually("the queue") { native_stacks.threads.any? { _1.state == "gvl_wait" } }
      answer = stacks
      threads = answer.dumps.first.threads.to_h { [_1.name, _1] }
      main = threads.fetch("main")

      assert_equal [[@pid], [], []], [answer.without_gvl, answer.failures, answer.dumps.first.caveats]
      assert_equal({ "main" => ["running", true], "named before listening" => ["blocked", false],
                     "spinner é" => ["gvl_wait", false] }, threads.transform_values { [_1.state, _1.gvl] })
      assert_equal [%w[hold_gvl stall checkout], 4], [names(main).first(3), main.frames[2].line]
      assert_equal [{ "endpoint" => "cart#pay" }, portable? ? [] : [["sql", "SELECT ?"]]], [main.labels, main.events]
      assert_includes names(threads.fetch("named before listening")), "wait"
      release

      assert_equal [true, "false\n"], [status.success?, log]
    end
  end

  def test_a_regular_expression_is_seen
    with_target('Profiler.listen; def check = /\A(a*)*\1b\z/.match?("a" * 64 + "!b"); GC.disable; ready; check') do
      holder = eventually("the match") { native_stacks.holder&.then { _1 if names(_1).include?("check") } }

      assert_equal "running", holder.state
      assert_includes names(stacks.dumps.first.threads.first), "check"
    end
  end

  def test_a_long_collection_is_seen_or_named_as_the_obstacle
    with_target("Profiler.listen; def tidy = GC.start; GC.disable; ready; $kept = slow_to_mark(0); tidy; p :done") do
      dump = eventually("the GC") { native_stacks.then { _1 if _1.holder&.state == "gc" || _1.caveats.any? } }

      if portable?
        assert_match(/GC is running/, dump.caveats.join)
        assert_match(/GC is running/, first_line_of_a_dump)
      else
        assert_includes names(dump.holder), "tidy"
        assert_match(/main is keeping the GVL in GC under tidy/, first_line_of_a_dump)
      end
      @release.close

      assert_equal [true, ":done\n"], [status.success?, log]
    end
  end

  def test_a_forked_child_answers_for_itself
    with_target("Profiler.listen; Thread.new { sleep }; def work = stall; fork { ready; work }; Process.wait") do
      child = eventually("the child") { stacks.dumps.find { _1.pid != @pid } }.pid
      dump = await_stall(child)

      assert_equal([["main", child]], dump.threads.map { [_1.name, _1.id] })
      assert_includes names(dump.holder), "work"
    end
  end

  def test_a_deadlock_is_still_reported_after_requests
    with_target("Profiler.listen; ready; $stdin.read(1); Queue.new.pop") do
      eventually("an answer from Ruby") { stacks.without_gvl.empty? }
      release

      refute_predicate status, :success?
      assert_includes log, "No live threads left. Deadlock?"
    end
  end

  def test_the_native_thread_refuses_another_user
    skip "only root can become another user" unless Process.euid.zero? && !portable?
    with_target("Profiler.listen; ready; stall") do |pid|
      result = assert_ruby(<<~RUBY)
        require "profiler/listen/channel"
        address = Profiler.const_get(:AbstractSocket).address(#{pid})
        Process::Sys.seteuid(65_534)
        channel = Profiler.const_get(:Channel).new(UNIXSocket.new(address))
        channel.ask(channel.class::NATIVE_STACKS)
        print channel.read(limit: 100, timeout: 60).last
      RUBY

      assert_equal "it belongs to another user", result.out
    end
  end

  def test_a_deep_stack_is_cut_and_says_so
    with_target("Profiler.listen; def dig(n) = n.zero? ? stall : dig(n - 1); ready; dig(3000)") do
      holder = await_stall.holder

      assert_equal [1024, ["its outermost frames are left out"]], [holder.frames.size, holder.notes]
    end
  end

  # Every name that comes back must be one that the script has, in a place that it has.
  def test_threads_that_never_hold_still_give_no_false_frame_and_come_to_no_harm
    slow!
    with_target(<<~RUBY) do
      Profiler.listen
      Thread.report_on_exception = false
      def down(n) = n.zero? ? proc { n }.call : [n].each { down(n - 1) }
      def churn(n)
        Profiler.with_labels(job: "job \#{n}") { Class.new { class_eval("def made = down(20)", "made.rb") }.new.made }
        Fiber.new { down(5); Fiber.yield }.resume
        Thread.new { Thread.current.name = "t\#{n}"; down(5); sleep }.tap { Thread.pass }.kill.join
        GC.compact if n % 200 == 0
      end
      workers = Array.new(2) { Thread.new { n = 0; churn(n += 1) until $done } }
      ready
      $stdin.read(1)
      $done = true
      workers.each(&:join)
    RUBY
      threads = Array.new(400) { |turn| (turn % 40).zero? ? stacks.dumps.first : native_stacks }.flat_map(&:threads)
      frames = threads.flat_map(&:frames).reject { _1.file.start_with?("<") || _1.file.include?("/lib/profiler/") }
      release

      assert_equal [true, ""], [status.success?, log]
      assert_operator frames.size, :>, 100
      assert_empty frames.map { File.basename(_1.file) }.uniq - %w[target.rb made.rb]
      assert_empty frames.map(&:name).uniq.grep_v(/(?:down|churn|made|ready|<main>|<Class>|<class:\w*>)\z/)
      assert_empty threads.filter_map { _1.labels["job"] }.grep_v(/\Ajob \d+\z/)
    end
  end

  def test_ractors_run_unharmed
    with_target(<<~RUBY) do
      Warning[:experimental] = false
      Profiler.listen
      Ractor.new { Thread.current.name = "other"; sleep }
      def work = hold_gvl(0)
      ready
      p work
    RUBY
      holder = eventually("the stall") { native_stacks.holder&.then { _1 if names(_1)[1] == "work" } }
      release

      assert_equal ["(C method)", true, "false\n"], [holder.frames.first.name, status.success?, log]
    end
  end

  private

  def first_line_of_a_dump
    catch(:said) { Profiler.const_get(:Client).new(@pid, 60, {}) { |line| throw :said, line }.call }
  end
end
