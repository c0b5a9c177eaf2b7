# frozen_string_literal: true

require "test_helper"
require "support/command_line"

class PeriodTest < ProfilerTest
  include CommandLine

  START = 1_700_000_000 * (10**9)

  def period(*files) = json_of("report", *files).values_at("started_at", "ended_at", "elapsed")

  def test_processes_that_ran_together_took_the_time_on_the_clock
    [0, 20, 50].each do |late|
      save("#{late}.pb.gz", build_profile(time: START + (late * MS), pid: late, duration_ns: 1000 * MS) do |rows|
        rows.time(%w[work], 1000)
      end)
    end
    text_of("merge", ".", "-o", "all")
    lines = run_command(*RUBY, EXECUTABLE, "report", "all", env: { "TZ" => "CET-1" }).out.lines(chomp: true)

    assert_equal ["2023-11-14T22:13:20.000Z", "2023-11-14T22:13:21.050Z", 1050 * MS], period("all")
    assert_equal 3000 * MS, Pprof.new(File.binread(File.join(dir, "all"))).duration_nanos
    assert_match(/\A3000 ms = /, lines[0])
    assert_equal "1050 ms elapsed in 3 processes, 2023-11-14 23:13:20 to 23:13:21 CET", lines[1]
    assert_equal([1000 * MS, 1050 * MS], json_of("diff", "0.pb.gz", "all")["periods"].values.map { _1["elapsed"] })
  end

  def test_a_file_whose_durations_were_added_up_is_timed_by_its_timeline_or_not_at_all
    { [[0, 400_000]] => 400 * MS, [] => nil }.each do |events, elapsed|
      save("a", build_profile(duration_ns: 1000 * MS) do |rows|
        %w[1 2].each { |pid| rows.time(%w[a], 400, pid:, events:) }
      end)

      assert_equal [elapsed], period("a").last(1)
    end
  end

  def test_a_span_is_not_believed_once_another_program_has_merged_the_file_again
    { 1000 => 600, 400 => 1000 }.each do |summed, elapsed|
      save("a", build_profile(elapsed_ns: 600 * MS, summed_ns: summed * MS) { |rows| rows.time(%w[a], 400) })

      assert_equal [elapsed * MS], period("a").last(1)
    end
  end

  def test_a_file_with_no_time_claims_none
    File.write(File.join(dir, "a"), "main;work 5\n")

    assert_equal [nil, nil, nil], period("a")
    refute_includes text_of("report", "a"), "elapsed"
  end
end
