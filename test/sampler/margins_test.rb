# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# The margins of sampled memory, against heaps whose true size is known.
class SampledMarginsTest < SamplerTest
  LEAK = <<~RUBY
    require "objspace"
    RANDOM = Random.new(1)
    def text = "x".freeze * RANDOM.rand(50..900)
    def leak(count, garbage) = Array.new(count) { RANDOM.rand(2 * garbage).times { Object.new }; text }
    def judge(count, garbage, type = :inuse_space, **options)
      kept = nil
      found = Profiler.run(heap: true, **options) { kept = leak(count, garbage) }.report(type:, focus: "String#*")
      truth = kept.sum { ObjectSpace.memsize_of(_1) }
      [found["total"] - truth, found["margin"].to_i].map { _1.fdiv(truth) }
    end
  RUBY

  # At 95%, more than 15 misses in 80 come about once in a million times, and the margins err on the wide side.
  def test_margins_cover_the_truth_and_are_not_far_too_wide
    slow!
    result = told(<<~RUBY)
      #{LEAK}
      tell sampled: Array.new(80) { judge(1500, 3, _1.even? ? :inuse_space : :alloc_space, allocations: 20) },
           thinned: Array.new(80) { judge(1500, 1, allocations: 2, max_memory: 200_000) }
    RUBY

    result.each do |name, runs|
      typical = Math.sqrt(runs.sum { |error, _| error**2 } / runs.size)

      assert_operator runs.count { |error, margin| error.abs > margin }, :<=, 15, name
      assert_operator runs.sum(&:last) / runs.size, :<, 4 * typical, name
      assert_in_delta 0, runs.sum(&:first) / runs.size, typical * 0.6, "#{name} is biased"
    end
  end

  def test_exact_counts_have_no_margin
    result = told("#{LEAK}tell report: Profiler.run(allocations: 1) { leak(100, 1) }.report(type: :alloc_space)")

    assert_nil result[:report].fetch("margin")
  end

  def test_the_margin_of_the_live_heap_does_not_add_up_from_snapshot_to_snapshot
    result = told(<<~RUBY)
      #{LEAK}
      recording = Profiler::Recording.start(heap: true, allocations: 10)
      kept = leak(2000, 1)
      profiles = [recording.snapshot, recording.snapshot, recording.flush, recording.stop]
      tell margins: profiles.map { _1.report(type: :inuse_objects, focus: "String#*")["margin"] }
    RUBY

    assert_equal 1, result[:margins].uniq.size
    assert_includes 200..400, result[:margins].first
  end

  def test_the_heap_starts_far_denser_than_allocations_do_even_beside_an_older_recording
    result = told(<<~RUBY)
      #{LEAK}
      samples = ->(**options) { Profiler::Recording.start(**options).tap { leak(3000, 50) }.stop.stats[:allocation_samples] }
      Profiler.run(heap: true) { leak(1, 1) }
      older = Profiler::Recording.start(allocations: true)
      leak(3000, 50)
      tell sparse: Array.new(3) { samples.call(allocations: true) }.min, dense: Array.new(3) { samples.call(heap: true) }.max
    RUBY

    assert_operator result[:dense], :>, 5 * result[:sparse]
  end

  def test_many_stacks_beside_many_objects_do_not_end_the_dense_start
    slow!
    result = told(<<~RUBY)
      #{LEAK}
      samples = ->(recording) { recording.tap { leak(3000, 50) }.snapshot.stats[:allocation_samples] }
      sparse = Array.new(3) { Profiler.run(allocations: true) { leak(3000, 50) }.stats[:allocation_samples] }
      recording = Profiler::Recording.start(heap: true, max_memory: 4 << 20)
      exact = Profiler::Recording.start(allocations: 1)
      kept = Array.new(2200) { |index| Profiler.with_labels(index:) { [Object.new, Object.new] } }
      exact.discard
      tell sparse: sparse.min, counts: Array.new(3) { samples[recording] }
    RUBY
    windows = result[:counts].each_cons(2).map { |before, after| after - before }

    assert_operator windows.max, :>, 10 * result[:sparse]
  end

  # Most of this child's time is inside the hook, so that is where most stops find it.
  def test_time_off_the_cpu_is_not_reported_as_the_cost_of_sampling_allocations
    slow!
    result = told(<<~RUBY)
      parent = Process.pid
      stopper = fork do
        Thread.pass until File.exist?("started")
        15.times { sleep 0.003; Process.kill(:STOP, parent); sleep 0.05; Process.kill(:CONT, parent) }
      end
      cpu = -> { Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :nanosecond) }
      before = cpu.call
      profile = Profiler.run(allocations: 1, interval: 1_000_000) do
        File.write("started", "")
        descend(400) { 200.times { Object.new } until Process.wait(stopper, Process::WNOHANG) }
      end
      tell cost: profile.stats[:cost_ns], cpu: cpu.call - before
    RUBY

    assert_includes (result[:cpu] / 20)..(result[:cpu] + (100 * MS)), result[:cost]
  end
end
