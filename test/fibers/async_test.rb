# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class AsyncTest < SamplerTest
  def test_each_task_has_its_own_work_and_its_own_waits
    result = told(<<~RUBY)
      require "async"
      IO.define_method(:timeout) { nil } unless IO.method_defined?(:timeout) # async calls it on Ruby 3.1 too
      def read(io) = io.read(1)
      def compute = spin(0.06)
      def child_task = spin(0.03)
      def recorded
        recording = Profiler::Recording.start(threads: :current)
        [clocked { yield }, recording.stop]
      end
      reader, writer = IO.pipe
      Sync do |task|
        waiting = task.async { recorded { read(reader) } }
        busy = task.async { recorded { sleep 0.02; compute; Async { child_task }.wait; writer.write("x") } }
        tell waiting: waiting.wait, busy: busy.wait
      end
    RUBY
    (clocks, waiting), (_, busy) = result.values_at(:waiting, :busy)

    assert_sampled clocks[:wall], waiting.total(:wall, under: "Object#read", state: "blocked")
    assert_near waiting.duration_nanos, waiting.total(:wall)
    assert_empty waiting.names.grep(/compute|child_task/)
    assert_sampled 60 * MS, busy.total(:cpu, under: "Object#compute")
    assert_sampled 30 * MS, busy.total(:cpu, under: "Object#child_task")
    refute_includes busy.names, "Object#read"
  end

  def test_labels_stay_with_their_tasks
    found = profile(<<~'RUBY', setup: 'require "async"')
      3.times { |n| eval "def task#{n} = 10.times { spin 0.003; sleep 0.001 }" }
      Sync { |task| Array.new(3) { |n| task.async { Profiler.with_labels(n:) { send("task#{n}") } } }.each(&:wait) }
    RUBY

    3.times do |n|
      assert_equal [n.to_s], found.samples.select { _1.under?("Object#task#{n}") }.map { _1.labels["n"] }.uniq
    end
    assert_near found.duration_nanos, found.total(:wall)
  end
end
