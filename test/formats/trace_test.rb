# frozen_string_literal: true

require "json"
require "stringio"
require "test_helper"
require "support/profiles"

class TraceTest < ProfilerTest
  include Profiles

  # Track title => its slices, as name, start and length.
  def tracks(profile)
    events = JSON.parse(profile.export(StringIO.new, format: :trace).string).fetch("traceEvents")
    events.group_by { _1.values_at("pid", "tid") }.values.to_h do |title, *slices|
      [title.dig("args", "name").sub(/ \(\d+\)/, ""), slices.map { _1.values_at("name", "ts", "dur") }]
    end
  end

  def test_samples_join_as_far_as_their_stacks_agree
    found = tracks(build_profile do |rows|
      rows.time(%w[main a], 3, events: [[0, 1000], [1020, 980], [50_000, 1000]])
      rows.time(%w[main b], 9, state: "blocked", endpoint: "e", events: [[1900, 9100]])
      rows.time(["(garbage collection)"], 0.3, state: "gc", events: [[400, 300]])
      rows.time(%w[other], 1, thread_name: "worker", events: [[0, 1000]])
    end)

    assert_equal [["main", 0, 11_000], ["a", 0, 2000], ["b", 2000, 9000], ["main", 50_000, 1000], ["a", 50_000, 1000]],
                 found["main"]
    assert_equal [["running", 0, 2000], ["e", 2000, 9000], ["blocked", 2000, 9000], ["running", 50_000, 1000]],
                 found["main: state"]
    assert_equal [[["(garbage collection)", 400, 300]], [["other", 0, 1000]]], found.values_at("main: GC", "worker")
  end

  def test_fibers_that_wait_at_once_get_tracks_of_their_own
    found = tracks(build_profile do |rows|
      %w[a b].each { |name| rows.time([name], 50, state: "blocked", events: [[0, 50_000]]) }
    end)

    assert_equal [[["a", 0, 50_000]], [["b", 0, 50_000]]], found.values_at("main", "main #2")
  end

  def test_slices_always_nest
    random = Random.new(5)
    profile = build_profile do |rows|
      400.times do
        stack = Array.new(random.rand(1..4)) { %w[a b].sample(random:) }
        rows.time(stack, 1, events: [[random.rand(300_000), random.rand(4000)]])
      end
    end

    tracks(profile).each_value do |slices|
      slices.each_with_object([]) do |(_name, start, length), ends|
        ends.pop while ends.any? && ends.last <= start

        assert_operator start + length, :<=, ends.last || Float::INFINITY
        ends << (start + length)
      end
    end
  end

  def test_a_profile_with_no_timeline_says_how_to_get_one
    error = assert_raises(Profiler::Error) { shop_profile.export(File.join(dir, "a.trace.json")) }

    assert_includes error.message, "timeline: true"
    assert_empty Dir.children(dir)
  end
end
