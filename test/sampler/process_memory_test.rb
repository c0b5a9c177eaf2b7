# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# Processes that grow in a known way, with real allocators.
class ProcessMemoryTest < SamplerTest
  MIB = 1 << 20
  JEMALLOC = Dir.glob("/usr/lib/*/libjemalloc.so.2").grep(/#{RbConfig::CONFIG["host_cpu"]}/).first

  # Each takes about 40 MiB, which a buffer may round up to twice that.
  # zlib's state is C memory that a Ruby object keeps.
  GROWTH = <<~RUBY
    require "zlib"
    KEPT = []
    BUFFER = +"old"
    def thin(all) = all.each_slice(100) { KEPT << _1.first }.then { all.clear }
    WAYS = { objects: -> { 4000.times { KEPT << ("x" * 10_000) } },
             buffer: -> { 4000.times { BUFFER << ("x" * 10_000) } },
             empty_slots: -> { thin Array.new(1000) { Array.new(1000) { Object.new } }.each { thin _1 } },
             c_memory: -> { 160.times { KEPT << (Zlib::Deflate.new << Random.bytes(100_000)).tap(&:flush) } },
             malloc_free: -> { thin Array.new(4000) { "x" * 10_000 } } }
    def grown(way)
      reader, writer = IO.pipe
      Process.wait(fork do
        Marshal.dump(Profiler.run(heap: true, allocations: 10_000, &WAYS[way]).report.slice("memory", "stats"), writer)
      end)
      writer.close
      Marshal.load(reader)
    end
  RUBY

  def test_the_report_names_the_part_that_grew
    slow!
    result = told("#{GROWTH}tell(**WAYS.to_h { |way, _| [way, grown(way)] })")

    result.each do |way, found|
      memory = found["memory"]

      assert_equal way == :buffer ? "objects" : way.to_s, memory["cause"], memory
      assert_includes (28 * MIB)..(way == :buffer ? 80 * MIB : 52 * MIB), memory["changes"][memory["cause"]], way
      assert_equal memory["rss"], memory["parts"].values.sum
    end
    assert_match(/MALLOC_ARENA_MAX/, result[:malloc_free]["memory"]["advice"])
  end

  def test_a_preloaded_jemalloc_is_asked_in_place_of_glibc
    skip "needs libjemalloc2" unless JEMALLOC
    env = { "LD_PRELOAD" => JEMALLOC, "MALLOC_CONF" => "dirty_decay_ms:-1" }
    result = told("#{GROWTH}tell(**%i[c_memory malloc_free].to_h { [_1, grown(_1)] })", env:)

    assert_equal([%w[jemalloc c_memory], %w[jemalloc malloc_free]],
                 result.values.map { |found| [found["stats"]["allocator"], found["memory"]["cause"]] })
  end

  def test_a_heap_snapshot_has_the_parts_of_a_process_that_has_grown_already
    result = told("#{GROWTH}WAYS[:c_memory].call; GC.start; tell memory: Profiler.heap_snapshot.report['memory']")

    assert_equal "c_memory", result[:memory]["parts"].max_by(&:last).first
  end

  def test_every_flush_has_rss_and_those_of_our_own_threads_take_no_pause
    result = told(<<~RUBY)
      require "profiler/runtime/background"
      plain = Profiler::Recording.start
      first = plain.flush
      kept = "x" * (30 << 20)
      heap = Profiler::Recording.start(heap: true)
      ours = Profiler.const_get(:Background).thread("flush") { heap.flush }.value
      tell stats: [first, plain.stop, ours, heap.stop, Profiler.run(threads: :current) {}].map(&:stats)
    RUBY
    first, second, ours, last, request = result[:stats]

    assert_equal first[:rss_end], second[:rss_start]
    assert_operator second[:rss_end] - second[:rss_start], :>, 29 * MIB
    assert_equal([false, false, true], [second, ours, last].map { |stats| stats.key?(:slots_end) })
    refute request.key?(:rss_end)
  end

  def test_a_timeline_follows_a_peak_that_is_over_by_its_end
    result = told(<<~RUBY)
      require "json"
      Profiler.run(timeline: true, out: "a.trace.json") do
        peak = "x" * (64 << 20)
        slots = Array.new(200_000) { Object.new }
        GC.start
        sleep 0.011
        Work.tick
        peak.clear
      end
      counters = JSON.parse(File.read("a.trace.json"))["traceEvents"].select { _1["ph"] == "C" }
      tell(**counters.group_by { _1["name"].to_sym }.transform_values { |all| all.map { _1["args"]["bytes"] } })
    RUBY
    rss = result.fetch(:RSS)
    heap = result.fetch(:"Ruby heap")

    assert_operator rss.max, :>, rss.values_at(0, -1).max + (40 * MIB)
    assert_operator heap[-2], :>, heap.first + (4 * MIB)
  end
end
