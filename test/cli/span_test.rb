# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"
require_relative "../support/continuous_folder"

# --since, --until and --at on folders.
class SpanTest < ProfilerTest
  include CommandLine
  include ContinuousFolder

  def run = in_zone("UTC") { super }

  def test_picks_the_files_of_a_minute_and_says_how_it_read_the_time
    incident
    report = json_of("report", folder, "--at", "14:03")

    assert_equal 54_000 * MS, report["total"]
    assert_equal %w[2026-03-01T14:03:00.000Z 2026-03-01T14:04:00.000Z], report.values_at("started_at", "ended_at")
    assert_equal report, json_of("report", folder, "--since", "14:03", "--until", "2026-03-01T15:04+01:00")
    assert_equal report, json_of("report", *Dir["#{folder}/*"], "--at", "14:03..14:04")
    assert_includes text_of("report", folder, "--at", "14:03"), "Span 2026-03-01 14:03:00 to 14:04:00 UTC: 60.0 s"
    assert_equal([6000, 12_000], [%w[--until 14:01], %w[--since 14:04]].map { total(folder, *_1) })
  end

  def test_opens_no_file_outside_the_span
    files = incident
    (files - files[18, 6]).each { |path| File.write(path, "\0damaged") }

    [[folder], files].each do |inputs|
      assert_equal [54_000 * MS, []], json_of("report", *inputs, "--at", "14:03").values_at("total", "warnings")
    end
    assert_fails 1, /cannot read .*T140210/, "report", folder, "--at", "14:02"
  end

  def test_finds_a_stall_whose_file_was_written_long_after_the_span
    window(0)
    window(10, 600) { |rows| rows.time(["Db#query"], 500_000) }
    window(610)
    report = json_of("report", folder, "--at", "14:03")

    assert_equal 560_000 * MS, report["total"]
    assert_match(/Counted whole.*1 file partly outside/, report["note"])
  end

  def test_picks_requests_by_their_names_and_other_files_by_their_contents
    { 170 => 20, 200 => 1, 250 => 1 }.each do |from, seconds|
      name = "#{(START + from).strftime("%Y%m%dT%H%M%S.%LZ")}-a.b-#{seconds}000ms-#{"0" * 16}.pb.gz"
      recorded(from, seconds) { |rows| rows.time(["a"], from) }.export("#{folder}/#{name}")
      File.write("#{folder}/#{name}", "\0damaged") if from == 250
    end
    [190, 300].each { |from| recorded(from, 1) { _1.time(["a"], 1000) }.export("#{folder}/dump-#{from}.pb.gz") }
    build_profile(time: 0) { |rows| rows.time(["a"], 5) }.export("#{folder}/undated.pb.gz")

    assert_equal 1370, total(folder, "--at", "14:03")
  end

  def test_an_empty_span_says_what_is_covered
    [0, 10, 600].each { |from| window(from) }
    File.write("#{dir}/a.folded", "a;b 1\n")

    assert_fails 1, /in the span 2026-03-01 15:00:00 to 15:01:00 UTC; .* covers 2026-03-01 14:00:00 to 14:10:10 UTC$/,
                 "report", folder, "--at", "15:00"
    assert_fails 1, /covers .*, with a gap there/, "report", folder, "--at", "14:05"
    assert_fails 1, /a\.folded does not say when it was recorded/, "report", "a.folded", "--at", "14:05"
  end

  def test_a_length_of_time_is_so_long_ago
    ago = Time.now - START
    [3600, 300].each { |seconds| window((ago - seconds).floor, seconds / 100) }
    totals = [%w[--since 10m], %w[--until 10m], ["--since", "1h 30m"]].map { |words| total(folder, *words) }

    assert_equal [300, 3600, 3900], totals
  end

  def test_by_minute_is_in_the_order_of_time
    incident
    rows = json_of("report", folder, "--by", "minute")["labels"]

    assert_equal((0..5).map { "2026-03-01 14:0#{_1} +00:00" }, rows.map { _1["name"] })
    assert_equal([6, 6, 6, 54, 6, 6], rows.map { |row| row["total"] / SECOND })
    assert_match(/the 1 busiest\n.*\n.*54\.0 s.*14:03 \+00:00 +\#{20}\n.*5 more/,
                 text_of("report", folder, "--by", "minute", "--limit", "1"))
  end

  def test_diff_scales_the_time_before_to_the_spans_length
    incident
    [[], %w[--against 3m], %w[--against 1h], %w[--against 14:04..14:06], [folder]].each do |more|
      diff = json_of("diff", folder, *more, "--at", "14:03")

      assert_equal [6000 * MS, 54_000 * MS], diff.values_at("before", "after"), more.inspect
      assert_equal({ "Report#build" => 30_000 }, times(diff["methods"].first(1), "change"))
    end
    assert_includes text_of("diff", folder, "--at", "14:03", "--against", "3m"),
                    "before is 180 s, shown as if it were 60.0 s"
  end

  def test_steady_work_shows_no_change_though_windows_straddle_the_spans
    [1, 4, 9].each { |pid| 30.times { |at| window((at * 10) + pid, pid:) } }

    assert_in_delta 0, json_of("diff", folder, "--at", "14:03")["percent"], 0.01
  end

  def test_merge_convert_and_view_take_a_span_and_echo_it
    incident
    [%w[merge -o a.pb.gz], %w[convert a.folded], %w[view --no-open -o a.html]].each do |command, *rest|
      result = profiler(command, folder, *rest, "--at", "14:03")

      assert_equal [0, "Span: 2026-03-01 14:03:00 to 14:04:00 UTC\n"], [result.status, result.err]
    end

    assert_equal 54_000, total("a.pb.gz")
    assert_match(/Before: .*14:01:00 to 14:03:00.*\nAfter: /,
                 profiler("view", folder, "--at", "14:03", "--against", "2m", "--no-open", "-o", "b.html").err)
  end

  def test_a_time_of_day_is_local_and_on_the_last_day_that_has_it
    [180, 86_400 + 180, (2 * 86_400) - 3600].each_with_index { |from, at| window(from, at + 1) }

    assert_equal 200, total(folder, "--at", "14:03")
    in_zone("IST-5:30") do
      ["19:33", "7:33 PM", "14:03Z", "19:33 IST", "09:03-05:00", "2026-03-02 19:33", "20260302T1403Z", " 19:33:01 ",
       "19:00..01:00", "2026-03-02", "7pm",
       "2026-03-02T19"].each { |text| assert_equal 200, total(folder, "--at", text), text }
    end
  end

  def test_a_time_that_the_clocks_skip_or_repeat_is_told_apart
    window(0)
    [0, 3600].each { |more| window(Time.utc(2026, 10, 25, 0, 30) - START + more) }
    in_zone("CET-1CEST,M3.5.0,M10.5.0/3") do
      assert_match(/came twice.*the other is 2026-10-25T02:30:00\+02:00/,
                   json_of("report", folder, "--at", "02:30")["note"])
      assert_equal "2026-10-25T00:30:00.000Z", json_of("report", folder, "--at", "02:30 CEST")["started_at"]
      assert_fails 2, /clocks went forward/, "report", folder, "--at", "2026-03-29T02:30"
    end
  end

  def test_refuses_what_is_no_time_or_no_span
    window(0)
    { %w[--at noon] => /--at takes 14:03, 10m .* not noon/, %w[--since 10] => /--since takes/, ["--at", ""] => /takes/,
      %w[--at 25:00] => /no time of day/, %w[--at 2026-02-30] => /no such date/, ["--at", "\xFF".b] => /takes/,
      ["--at", "14:00 PST"] => /not in the local zone/, %w[--at 14:00 --since 1m] => /not both/,
      %w[--since 14:05 --until 14:00] => /14:00 is not after 14:05/, %w[--at ..] => /takes/ }.each do |words, message|
      assert_fails 2, message, "report", folder, *words
    end
    assert_fails 2, /name two profiles/, "diff", folder
    assert_fails 2, /say which span/, "diff", folder, "--against", "1h"
    assert_fails 2, /no time before/, "diff", folder, "--until", "14:01"
  end

  private

  def total(*arguments) = json_of("report", *arguments)["total"] / MS
end
