# frozen_string_literal: true

require "test_helper"
require_relative "../support/continuous_folder"

# A span of one profile, by its timeline.
class ClippingTest < ProfilerTest
  include ContinuousFolder

  MICROS = 1_000_000

  def test_cuts_a_wait_at_the_spans_ends
    profile = recorded(50, 80) do |rows|
      rows.time(["early"], 5000, events: [[0, 5 * MICROS]])
      rows.time(["wait"], 75_000, state: "blocked", events: [[5 * MICROS, 75 * MICROS]])
    end
    report = profile.report(at: START + 60)

    assert_equal([["wait", 60 * SECOND]], report["methods"].map { _1.values_at("name", "total") })
    assert_equal %w[2026-03-01T14:01:00.000Z 2026-03-01T14:02:00.000Z], report.values_at("started_at", "ended_at")
    assert_equal 7.5 * SECOND, profile.total(until: "2026-03-01T14:00:57.5Z")
    assert_equal([10, 60, 10], profile.report(by: :minute)["labels"].map { |row| row["total"] / SECOND })
  end

  def test_the_parts_of_any_timeline_add_up
    random = Random.new(1)
    20.times do
      profile = random_profile(random)
      cuts = [0, *Array.new(3) { random.rand(1...100_000)/1000r }.sort, 100].map { |seconds| START + seconds }
      parts = cuts.each_cons(2).sum { |from, to| profile.total(:wall, at: from...to) }

      assert_in_delta profile.total(:wall), parts, 20
      assert_equal(profile.total(:wall), profile.report(by: :minute)["labels"].sum { _1["total"] })
    end
  end

  def test_says_that_allocations_are_not_cut
    profile = recorded(0, 10, types: [%w[alloc_objects count], %w[wall nanoseconds]]) do |rows|
      rows.add(["work"], [70, 10 * SECOND], events: [[0, 10 * MICROS]])
    end

    assert_equal([70, 4 * SECOND], %i[alloc_objects wall].map { |type| profile.total(type, since: START + 6) })
    assert_match(/allocations, is of the whole file/, profile.report(since: START + 6)["note"])
  end

  def test_a_recorded_timeline_agrees_with_the_clock
    from = to = nil
    profile = Profiler.run(timeline: true, threads: :current) do
      sleep 0.02
      from = Time.now
      sleep 0.05
      to = Time.now
      sleep 0.02
    end

    assert_in_delta to - from, profile.total(:wall, at: from..to, idle: true) / 1e9, 0.005
  end

  def test_bad_keywords_are_argument_errors
    profile = recorded(0, 1) { |rows| rows.time(["a"], 1) }

    [{ at: "noon" }, { since: 5 }, { at: 1..2 }, { at: START, since: START }].each do |keywords|
      assert_raises(ArgumentError) { profile.total(**keywords) }
    end
  end

  private

  def random_profile(random)
    edges = [0, *Array.new(30) { random.rand(100 * MICROS) }, 100 * MICROS].sort.uniq
    entries = edges.each_cons(2).map { |from, to| [from, to - from] }
    recorded(0, 100) do |rows|
      entries.group_by { random.rand(5) }.each do |name, events|
        rows.time(["m#{name}"], events.sum(&:last)/1000r, events:)
      end
    end
  end
end
