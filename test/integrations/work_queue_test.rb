# frozen_string_literal: true

require_relative "helper"
require "profiler/runtime/work_queue"

class WorkQueueTest < IntegrationTest
  PRELUDE = <<~RUBY
    require "profiler/runtime/work_queue"
    def backlog(**options, &) = Profiler.const_get(:WorkQueue).new("test", limit: 9, log: Profiler.const_get(:Log).new, **options, &)
    $stdout.sync = true
  RUBY

  def test_a_full_queue_drops_the_oldest
    gate = Queue.new
    done = []
    dropped = []
    backlog = build(limit: 2, on_drop: dropped.method(:push)) { |item| (done << item) && gate.pop }
    backlog.push(nil)
    eventually("the first item") { done.any?(nil) }
    (1..5).each { |item| backlog.push(item) }

    assert_equal [3, false], [backlog.size, backlog.drain(0.01)]
    gate.close

    assert backlog.drain(60)
    assert_equal [[nil, 4, 5], [1, 2, 3]], [done, dropped]
  end

  def test_the_thread_ends_when_idle_and_comes_back
    backlog = build(limit: 9) { nil }
    2.times do
      assert backlog.push(1).drain(60)
      assert eventually("the thread to end") { threads.empty? }
    end
  end

  def test_gathered_items_come_together_when_they_pile_up_or_are_waited_for
    done = Queue.new
    backlog = build(limit: 12, gather: 3600) { |items| done << items }

    assert backlog.push(1).drain(60)
    (2..4).each { |item| backlog.push(item) }
    eventually("the pile") { backlog.size.zero? } # rubocop:disable Style/ZeroLengthPredicate

    assert backlog.push(5).drain(60)
    assert_equal [[1], [2, 3, 4], [5]], Array.new(3) { done.pop }
  ensure
    threads.each(&:kill).each(&:join)
  end

  def test_a_failing_item_is_logged_once_and_the_rest_go_on
    done = []
    backlog = build(limit: 9) { |item| done << (10 / item) }
    [0, 5, 0, 2].each { |item| backlog.push(item) }
    backlog.drain(60)

    assert_equal [[2, 5], ["profiler: could not run the test: divided by 0 (ZeroDivisionError)"]], [done, @log]
  end

  def test_it_drains_at_exit_even_what_a_later_at_exit_block_pushes
    result = assert_ruby(<<~RUBY)
      #{PRELUDE}
      queue = backlog(exit_wait: 50) { |item| sleep(0.05) && print(item) }
      at_exit { queue.push(3) }
      queue.push(1).push(2)
    RUBY

    assert_equal "123", result.out
  end

  def test_the_wait_at_exit_is_bounded
    assert_match(/left 2 unfinished/, assert_ruby("#{PRELUDE}backlog(exit_wait: 0.05) { sleep }.push(1).push(2)").err)
  end

  def test_a_child_does_only_its_own_work
    result = assert_ruby(<<~RUBY)
      #{PRELUDE}
      gate = Queue.new
      queue = backlog(exit_wait: 50) { |item| (item == :c || gate.pop || true) && print(item) }
      queue.push(:a).push(:b)
      Process.wait(fork { queue.push(:c) })
      gate.close
    RUBY

    assert_equal "cab", result.out
  end

  private

  def threads = Thread.list.select { |thread| thread.name == "profiler test" } - @before

  def build(**options, &)
    @before = Thread.list
    internal(:WorkQueue).new("test", log: internal(:Log).new(@log = Lines.new), **options, &)
  end
end
