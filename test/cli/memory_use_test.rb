# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"

class MemoryUseTest < ProfilerTest
  include CommandLine

  START = 1_700_000_000 * (10**9)
  SMALL = { rss: 100, heap: 30, rss_files: 10, slots: 20, owned: 15, malloc_used: 55, malloc_free: 5 }.freeze

  def test_the_parts_add_up_to_rss_and_the_one_that_grew_has_its_remedy
    save("a", sized(SMALL.merge(rss: 200, malloc_free: 95, malloc_used: 65), allocator: :glibc))

    assert_equal ["RSS 100 MiB -> 200 MiB (+100 MiB), Ruby heap 30.0 MiB -> 30.0 MiB (0)",
                  "RSS 200 MiB = 35 Ruby objects + 10 empty slots + 50 C memory in use + 95 freed but kept by malloc " \
                  "+ 10 other"], memory_lines("a").first(2)
    assert_match(/\AGrew most: freed but kept by malloc \(\+90.0 MiB\). Set MALLOC_ARENA_MAX/, memory_lines("a").last)
  end

  def test_what_malloc_has_given_back_is_not_blamed
    save("a", sized(SMALL.merge(rss: 120, owned: 35, malloc_used: 75, malloc_free: 900)))

    assert_equal(["objects", 0], json_of("report", "a")["memory"].then { [_1["cause"], _1["changes"]["malloc_free"]] })
  end

  def test_a_steady_process_gets_advice_only_if_it_is_large
    large = SMALL.merge(rss: 600, heap: 530)
    usual = SMALL.merge(rss: 260, malloc_used: 215)
    save("small", sized(usual, from: usual))
    save("large", sized(large, from: large))

    assert_equal 2, memory_lines("small").size
    assert_match(/\ALargest: empty slots. /, memory_lines("large").last)
  end

  def test_growth_that_may_be_the_recordings_own_gets_no_advice
    save("a", sized(SMALL.merge(rss: 112, malloc_used: 67)))

    assert_nil json_of("report", "a")["memory"].fetch("cause")
  end

  def test_a_malloc_with_no_totals_is_said_to_have_none
    bare = SMALL.except(:malloc_used, :malloc_free)
    save("a", sized(bare.merge(rss: 200), from: bare))

    assert_match(/\AGrew most: other .* gives no totals/, memory_lines("a").last)
  end

  def test_a_cluster_is_reported_by_the_process_that_grew_however_its_files_were_merged
    middle = SMALL.merge(rss: 150, malloc_used: 105)
    steady = SMALL.merge(rss: 400)
    early = sized(middle, pid: 2).merge(sized(steady, from: steady, pid: 1))
    save("a", sized(SMALL.merge(rss: 200, malloc_used: 155), from: middle, pid: 2, time: START + (10**9)).merge(early))

    assert_match(/\ARSS 100 MiB -> 200 MiB .*, in process 2, which grew most\z/, memory_lines("a").first)
    assert_match(/\AGrew most: C memory in use \(\+100 MiB\)/, memory_lines("a").last)
  end

  def test_a_profile_of_time_speaks_of_memory_only_if_it_grew
    [101, 200].each { |rss| save(rss.to_s, shop_profile(rss_start: 100 << 20, rss_end: rss << 20)) }

    assert_equal [[], ["RSS 100 MiB -> 200 MiB (+100 MiB)"]], [memory_lines("101"), memory_lines("200")]
  end

  def test_a_long_track_is_thinned_and_keeps_its_peak_and_a_span_cuts_it
    track = Array.new(5000) { |n| "7 #{START + (n * 200_000)} #{(n == 1234 ? 900 : 100 + (n / 50)) << 20} 0" }.join(",")
    profile = build_profile(memory_track: track) { _1.time(%w[a], 1000, events: [[0, 1_000_000]]) }
    merged = profile.merge(build_profile).stats[:memory_track]

    assert_operator merged.count(","), :<, 2000
    assert_includes merged, " #{900 << 20} "
    assert_equal 149 << 20, profile.report(until: Time.at(0, START + 499_000_000, :nsec))["memory"]["rss"]
  end

  def test_nonsense_in_a_files_stats_is_left_out
    save("a", shop_profile(memory_track: "1 2,x y z w,-", rss_start: "big", rss_end: -1, slots_end: 1.5))
    save("b", sized({ rss: 1, slots: 50, rss_files: 9 }, from: { heap: 1 }))

    assert_nil json_of("report", "a", "a")["memory"]
    assert_equal [0, 0, 1 << 20], json_of("report", "b")["memory"]["parts"].values
  end

  private

  def memory_lines(name) = text_of("report", name).lines(chomp: true).grep(/\A(?:RSS|Grew|Largest)/)

  def sized(to, from: SMALL, **stats)
    ends = { start: from, end: to }.flat_map { |side, sizes| sizes.map { |key, mib| [:"#{key}_#{side}", mib << 20] } }
    build_profile(types: [%w[inuse_space bytes]], **ends.to_h, **stats) { |rows| rows.add(%w[a], [1]) }
  end
end
