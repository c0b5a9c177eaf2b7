# frozen_string_literal: true

require_relative "../support/stall_test_case"
require "json"

# `profiler stacks`, and `profiler dump` during a stall.
class StacksCommandTest < StallTest
  SERVER = <<~RUBY
    class Shop
      def wait(queue) = queue.pop
      def fetch = sleep
      def checkout = stall
      def spin = (nil until $done)
    end
    Profiler.listen
    queue = Queue.new
    asleep(*Array.new(3) { |n| Thread.new { Shop.new.wait(queue) }.tap { _1.name = "pool \#{n}" } })
    asleep(*Array.new(2) { |n| Thread.new { Profiler.with_labels(job: "Sync\\e[2J") { Shop.new.fetch } }.tap { _1.name = "job \#{n}" } })
    ready
  RUBY
  STALLING = %(#{SERVER}p Profiler.with_labels(endpoint: "cart#pay") { Shop.new.checkout }; sleep).freeze

  def test_the_holder_comes_first_and_like_threads_together_and_idle_ones_last
    with_target(STALLING) do |pid|
      await_stall
      summary, holder, jobs, idle = profiler("stacks", pid).out.split("\n\n")

      assert_match(/\AProcess #{pid}: 6 threads; main holds the GVL\n.*read without it/, summary)
      assert_match(/\Amain: running, holds the GVL, [\d.]+ s in this request  endpoint=cart#pay\n +hold_gvl\n/, holder)
      assert_match(/^  > checkout +target.rb:5$/, holder)
      assert_match(/\A2 threads: blocked\n(  job \d, [\d.]+ s in this job  job=Sync\\e\[2J\n){2} +sleep\n/, jobs)
      assert_match(/\A3 idle threads.*\n  pool \(3\): pop at target.rb:3\n\z/, idle)
      assert_includes profiler("stacks", "--all", pid).out, "3 threads: blocked"
    end
  end

  def test_json_has_the_rows_of_the_method_with_classes
    with_target("#{SERVER}require 'json'; puts JSON.generate(Profiler.stacks); sleep") do |pid|
      own = JSON.parse(eventually("its own") { log[/.*\n/] })
      json = eventually("Ruby's answer") do
        JSON.parse(profiler("stacks", "--json", pid).out).then { _1 if _1["without_gvl"].empty? }
      end
      steady = ->(rows) { rows.reject { _1["name"] == "main" }.map { _1.except("seconds") } }

      assert_equal steady[own], steady[json["threads"]]
      assert_includes json["threads"].flat_map { _1["frames"] }.map { _1["name"] }, "Shop#fetch"
    end
  end

  def test_bad_arguments_and_a_process_that_does_not_listen
    [[], %w[x], %w[1 2]].each { |words| assert_equal 2, profiler("stacks", *words).status.exitstatus }
    with_target("ready; sleep") do |pid|
      result = profiler("stacks", pid)

      assert_equal [1, ""], [result.status.exitstatus, result.out]
      assert_includes result.err, "is not listening"
    end
  end

  def test_a_dump_inside_a_stall_is_the_stall
    slow!
    with_target(STALLING) do |pid|
      await_stall
      result = profiler("dump", pid, 1, "--timeline", "-o", "stall.pb.gz")
      profile = Pprof.read(File.join(dir, "stall.pb.gz"))

      assert_match(/#{pid} is stalled: main is keeping the GVL in hold_gvl under stall .* for cart#pay/, result.err)
      assert_operator profile.total(:wall, under: /checkout/, endpoint: "cart#pay"), :>, 900 * MS
      assert_equal profile.total(:wall, thread_name: "main"), profile.total(:wall, under: /hold_gvl/)
      release

      assert_equal "false\n", eventually("the call's end") { log[/.*\n/] }
    end
  end

  def test_a_dump_says_so_at_once_and_records_on_when_the_stall_ends
    slow!
    with_target(STALLING.sub(/sleep\z/, "Shop.new.spin")) do |pid|
      await_stall
      IO.popen(UNBUNDLED, [*PROFILER, "dump", pid.to_s, "600", "-o", "both.pb.gz"], chdir: dir,
                                                                                    err: %i[child out]) do |dump|
        assert_includes dump.gets, "is stalled"
        release

        assert_includes dump.gets, "recording process"
        sleep 0.2
        Process.kill(:INT, dump.pid)
        dump.read
      end
      profile = Pprof.read(File.join(dir, "both.pb.gz"))

      assert_operator profile.total(:wall, under: /checkout/), :>, 200 * MS
      assert_operator profile.total(:wall, under: /spin/), :>, 0
    end
  end

  def test_clients_that_give_up_or_talk_nonsense_use_up_nothing
    with_target(STALLING) do |pid|
      await_stall
      random = Random.new(1)
      300.times do
        channel = attempt { Profiler.const_get(:Channel).to(pid) } or next
        channel.to_io.write(["!", "=", "?", "", "!#{"\0" * 8}"].sample(random:) + random.bytes(random.rand(12)))
      rescue SystemCallError
        next
      ensure
        channel&.close
      end

      assert_equal "main", eventually("an answer") { attempt { stacks.dumps.first.holder.name } }
      release

      assert_equal [], eventually("Ruby's answer") { attempt { stacks.without_gvl.then { _1 if _1.empty? } } }
      assert_equal "false\n", log
    end
  end

  private

  # The last of the others may still be leaving.
  def attempt
    yield
  rescue Profiler::Error => e
    raise unless e.message.include?("too many connections")
  end
end
