# frozen_string_literal: true

require "test_helper"
require "support/profiles"

class MergeTest < ProfilerTest
  include Profiles

  def read(profile) = Pprof.new(profile.to_pprof)
  def cpu_profile = build_profile(types: TIME.first(2), mode: :cpu) { _1.add(%w[a], [2, 7 * MS]) }

  def test_samples_add_up_and_keep_their_pid_through_further_merges
    first = shop_profile(pid: 11)
    merged = read(first.merge(shop_profile(pid: 22)).merge(first, shop_profile(pid: 33)))

    assert_equal([1640, 820, 820], %w[11 22 33].map { |pid| merged.total(:wall, pid:) / MS })
    assert_equal 18, merged.samples.size
    assert_equal contents(shop_profile), contents(first)
  end

  def test_counts_add_up_and_descriptions_stay_where_they_agree
    merged = shop_profile(pid: 1, mode: :wall, dropped: 2, warning: "one", rss_end: 5)
             .merge(shop_profile(pid: 2, mode: :wall, cost_ns: 9, warning: "two",
                                 rss_end: 6), shop_profile(warning: "one"))

    assert_equal({ samples: 18, mode: :wall, dropped: 2, warning: "one; two", cost_ns: 9, profiles: 3,
                   elapsed_ns: 1000 * MS, summed_ns: 3000 * MS }, merged.stats)
  end

  def test_durations_add_up_in_the_file_and_the_span_survives_saving_and_further_merges
    a, b, c, d = [1, 21, 51, 5001].map { |start| build_profile(time: start * MS, pid: start) { _1.time(%w[a], 1) } }
    saved = Profiler.load(StringIO.new(b.merge(c).to_pprof))
    merges = [saved, saved.merge(a), a.merge(b).merge(saved), d.merge(saved), saved.merge(build_profile(time: 0))]

    assert_equal([2000, 3000, 4000, 3000, 3000], merges.map { read(_1).duration_nanos / MS })
    assert_equal([1030, 1050, 1050, 5980, 1030], merges.map { _1.stats[:elapsed_ns] / MS })
  end

  def test_one_process_keeps_its_memory_at_both_ends_and_is_warned_of_added_snapshots
    early, late = [1, 2].map do |n|
      build_profile(types: [%w[inuse_space bytes]], time: n, pid: 1, rss_start: n * 10, rss_end: (n * 10) + 5) do |rows|
        rows.add(%w[a], [40])
      end
    end
    stats = late.merge(early).stats

    assert_equal [10, 25], stats.values_at(:rss_start, :rss_end)
    assert_includes stats[:warning], "snapshots of one process are added up"
    assert_nil late.merge(build_profile(types: [%w[inuse_space bytes]], pid: 1) { _1.add(%w[a], [0]) }).stats[:warning]
  end

  def test_timelines_move_to_the_earliest_start
    late, early = [7 * MS, 2 * MS].map { |time| build_profile(time:) { _1.time(%w[a], 1, events: [[10, 1000]]) } }
    tables = TABLES.of(late.merge(early))

    assert_equal [2 * MS, [[1, 1], [5010, 10], [1000, 1000]]], [tables.time_nanos, tables.events]
  end

  def test_different_sample_types_are_all_kept_and_the_default_is_one_that_all_have
    merged = shop_profile.merge(cpu_profile)

    assert_equal([257 * MS, 820 * MS], %i[cpu wall].map { read(merged).total(_1) })
    assert_equal "cpu", read(merged).default_type
    assert_equal "only some of the merged profiles have wall", merged.stats[:warning]
  end

  def test_profiles_of_different_things_do_not_merge
    [[%w[goroutine count]], [%w[samples count], %w[cpu milliseconds]]].each do |types|
      assert_includes assert_raises(Profiler::Error) { cpu_profile.merge(build_profile(types:)) }.message,
                      types.last.join("/")
    end
    assert_raises(ArgumentError) { cpu_profile.merge(nil) }
  end

  def test_a_block_filters_and_many_files_go_in_batches
    merge = Profiler.const_get(:Merge)
    users = merge.call([shop_profile, shop_profile]) { |labels| labels if labels["endpoint"] == "users#show" }
    many = merge.files((1..150).to_a) { |pid| shop_profile(pid:) }

    assert_equal [860 * MS, 2], [read(users).total(:wall), users.stats[:samples]]
    assert_equal [900, 900], [read(many).samples.size, many.stats[:samples]]
  end
end
