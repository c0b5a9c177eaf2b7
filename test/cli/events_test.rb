# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"
require_relative "../support/event_profiles"

# Events in reports, diffs and exports.
class EventReportTest < ProfilerTest
  include CommandLine
  include EventProfiles

  def test_events_are_listed_by_kind_name_and_line
    rows = report("--events")["events"].map { |row| row.values_at("kind", "name", "count", "total", "file", "line") }

    assert_equal [["view", "dash/index.html.erb", 1, 560 * MS, "/app/dash_controller.rb", 3],
                  ["view", "dash/_row.html.erb", 150, 500 * MS, "/app/dash_controller.rb", 3],
                  ["sql", ISSUES, 150, 412 * MS, "/app/views/dash/_row.html.erb", 4],
                  ["sql", PROJECTS, 1, 10 * MS, "/app/dash_controller.rb", 3]], rows
    assert_match(/^151 sql in 422 ms\n.*\n +150 +412 ms +\S+_row.html.erb:4 +SELECT COUNT/,
                 text_of("report", dash, "--events"))
  end

  def test_events_add_nothing_to_the_headline
    lines = text_of("report", dash).lines(chomp: true)

    assert_equal "600 ms = 188 CPU + 412 blocked + 0 GVL wait + 0 GC", lines.first
    assert_includes lines, "Events: 151 view in 560 ms, 151 sql in 422 ms"
  end

  def test_a_profile_without_events_says_so
    assert_includes text_of("report", save("shop.pb.gz", shop_profile), "--events"), "recorded without events"
  end

  def test_a_label_keeps_the_events_inside
    names = report("--events", "--label", "view=dash/_row.html.erb")["events"].map { |row| row["name"] }

    assert_equal ["dash/_row.html.erb", ISSUES], names
  end

  def test_a_sum_by_kind_has_counts_and_the_events_that_no_sample_met
    rows = report("--by", "sql")["labels"].map { |row| row.values_at("name", "count", "blocked", "event_time") }

    assert_equal [[ISSUES, 150, 412 * MS, 412 * MS], ["(none)", 0, 0, 0], [PROJECTS, 1, 0, 10 * MS]], rows
  end

  def test_a_sum_by_kind_counts_only_that_kind
    assert_equal({ "dash/_row.html.erb" => 150, "dash/index.html.erb" => 1 }, counts("--by", "view"))
    assert_equal({ "dash/_row.html.erb" => 150, "(none)" => 1 }, counts("--by", "view", "--label", "event=sql"))
    assert_equal({ "#{ISSUES}, dash/_row.html.erb" => 150, "#{PROJECTS}, (none)" => 1 }, counts("--by", "sql,view"))
  end

  def test_the_time_of_nested_events_counts_once
    by_view = report("--type", "event_time", "--by", "view")

    assert_equal({ "dash/_row.html.erb" => 500, "dash/index.html.erb" => 60 }, times(by_view["labels"], "total"))
    assert_equal 570 * MS, report("--type", "event_time")["total"]
    assert_equal 422 * MS, report("--type", "event_time", "--label", "event=sql")["total"]
  end

  def test_required_files_have_own_and_total_time
    boot = event_profile do |rows|
      rows.time(INDEX, 100)
      rows.event(:require, "rails.rb", INDEX, 1, 90)
      rows.event(:require, "rack.rb", ROW, 1, 60, event_within: "rails.rb")
      rows.event(:require, "uri.rb", ROW, 1, 20, event_within: "rack.rb")
    end
    rows = json_of("report", save("boot.pb.gz", boot), "--by", "require")["labels"]

    assert_equal({ "rack.rb" => [40, 60], "rails.rb" => [30, 90], "uri.rb" => [20, 20] },
                 times(rows, "self", "total").except("(none)"))
  end

  def test_the_programs_own_labels_keep_their_meaning
    profile = event_profile do |rows|
      rows.time(INDEX, 5, event: "signup")
      rows.query("replica", ROW, 2, 1, event_name: ISSUES)
    end
    rows = json_of("report", save("own.pb.gz", profile), "--events")["events"]

    assert_equal([["sql", ISSUES]], rows.map { |row| row.values_at("kind", "name") })
  end

  def test_a_diff_shows_a_new_query
    before = save("before.pb.gz", event_profile { |rows| rows.query(PROJECTS, INDEX, 1, 10) })
    diff = json_of("diff", before, dash, "--type", "event_count", "--by", "sql")

    assert_equal [1, 151], diff.values_at("before", "after")
    assert_equal([[ISSUES, 0, 150]], diff["labels"].map { |row| row.values_at("name", "before", "after") })
  end

  def test_exports_of_time_leave_events_out
    folded = text_of("convert", dash, "--format", "folded").lines.sum { |line| line.split.last.to_i }
    speedscope = JSON.parse(text_of("convert", dash, "--format", "speedscope"))

    assert_equal 600, folded
    assert_equal([600 * MS], speedscope["profiles"].map { |thread| thread["endValue"] })
  end

  def test_a_trace_has_a_track_of_events
    tracks = trace(dash)

    assert_equal [["main (421)", "main (421): state", "main (421): events"], ["<main>", 0, 600_000]],
                 [tracks.keys, tracks["main (421)"].first]
    assert_equal [[PROJECTS, 5000, 10_000], ["dash/index.html.erb", 40_000, 560_000],
                  ["dash/_row.html.erb", 100_000, 500_000], [ISSUES, 188_000, 412_000]], tracks["main (421): events"]
  end

  def test_events_that_overlap_get_tracks_of_their_own
    fibers = event_profile { |rows| rows.query(ISSUES, ROW, 3, 1, events: [[0, 100], [10, 91], [50, 100]]) }

    assert_equal [[[ISSUES, 0, 100], [ISSUES, 10, 90]], [[ISSUES, 50, 100]]], trace(save("fibers.pb.gz", fibers)).values
  end

  private

  def dash = @dash ||= save("dash.pb.gz", dash_profile)
  def report(*options) = json_of("report", dash, *options)
  def counts(*options) = report("--type", "event_count", *options)["labels"].to_h { _1.values_at("name", "total") }

  def trace(path)
    JSON.parse(text_of("convert", path, "--format", "trace"))["traceEvents"].group_by { _1["tid"] }.values
        .to_h { |title, *slices| [title["args"]["name"], slices.map { |slice| slice.values_at("name", "ts", "dur") }] }
  end
end
