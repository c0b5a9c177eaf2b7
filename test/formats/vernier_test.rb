# frozen_string_literal: true

require "json"
require "stringio"
require "test_helper"
require "support/other_tools"
require "support/profiles"

class VernierTest < ProfilerTest
  include Profiles

  def read(data) = TABLES.of(Profiler.load(StringIO.new(JSON.generate(data))))

  # The sums of a sample type, by thread, state and leaf.
  def sums(tables, type)
    sites = Profiler.const_get(:Catalog).new(tables).sites
    rows = tables.row_stacks.zip(tables.row_labels, tables.row_values(tables.column(type)))
    rows.each_with_object(Hash.new(0)) do |(stack, set, value), found|
      next if value.zero?

      found[[*tables.labels[set].values_at("thread_name", "state"), sites[tables.path(stack).last].name]] += value
    end
  end

  def test_time_comes_from_the_timestamps_and_gc_from_the_markers
    tables = read(OtherTools.vernier)

    assert_equal({ %w[main running work] => 7 * MS, ["main", "gc", "(garbage collection)"] => 3 * MS,
                   %w[main blocked Kernel#sleep] => 6 * MS, %w[app.rb:9 gvl_wait work] => 10 * MS },
                 sums(tables, "wall"))
    assert_equal([11, 2], %w[samples alloc_samples].map { sums(tables, _1).values.sum })
    assert_equal [["wall", "nanoseconds", 2 * MS], 1_700_000_000 * (10**9), 16 * MS],
                 [tables.period, tables.time_nanos, tables.duration_nanos]
    assert_equal 26_000, tables.events.last.sum
  end

  def test_a_file_from_another_tool_is_bare_counts
    data = OtherTools.vernier.tap { _1[:meta][:product] = "ruby" }

    assert_equal "samples", read(data).default_type
  end

  def test_damage_is_named
    { [:stackTable, :prefix, [1, 0, 0, 0]] => "1 in place of an index below 0", [:samples, :time, [3]] => "3 times",
      [:samples, :time, [3, 2, 1]] => "out of order", [:funcTable, :name, "x"] => "in place of a list" }
      .each do |(table, column, value), cause|
      data = OtherTools.vernier.tap { _1[:threads][0][table][column] = value }

      assert_includes assert_raises(Profiler::FormatError) { read(data) }.message, cause
    end
  end

  def test_files_of_the_real_gem
    skip "vernier needs Ruby 3.2; .ci/run installs it for 3.4" if Gem::Specification.find_all_by_name("vernier").empty?

    result = run_command(RbConfig.ruby, "-rvernier", "-rjson", "-e", <<~RUBY)
      def nap = sleep(0.2)
      def keep = $kept = Array.new(100) { "x" * 10_000 }
      started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      time = Vernier.profile(out: "time.json.gz", interval: 5000) { nap }
      elapsed = Process.clock_gettime(Process::CLOCK_MONOTONIC) - started
      heap = Vernier.trace_retained(out: "heap.json") { keep }
      print JSON.generate([elapsed, time.threads.values.sum { _1[:weights].sum }, heap.total_bytes])
    RUBY
    elapsed, weights, bytes = JSON.parse(result.out)
    time, heap = %w[time.json.gz heap.json].map { TABLES.of(Profiler.load(File.join(dir, _1))) }

    assert_equal [weights, bytes], [sums(time, "samples").values.sum, sums(heap, "inuse_space").values.sum]
    # By the file's own interval, it would be 40 ms at most.
    assert_includes (0.1..(elapsed * 2)), sums(time, "wall")[%w[main blocked Kernel#sleep]] / 1e9
  end
end
