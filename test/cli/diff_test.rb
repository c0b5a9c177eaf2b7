# frozen_string_literal: true

require "test_helper"
require "support/command_line"

class DiffTest < ProfilerTest
  include CommandLine

  def setup
    save("before", build_profile do |rows|
      { "work" => 60, "gone" => 30, "same" => 10 }.each { |name, time| rows.time(["main", name], time) }
    end)
    save("after", build_profile do |rows|
      rows.time(["main", "work@/releases/2/a.rb:1", "work [yjit]"], 95)
      rows.time(%w[main fresh], 5)
      rows.time(%w[main same], 10)
    end)
  end

  def test_the_largest_change_comes_first_whatever_the_jit_and_the_paths
    assert_equal({ "work" => [60, 95, 35], "gone" => [30, 0, -30], "fresh" => [0, 5, 5] }.to_a,
                 times(json_of("diff", "before", "after")["methods"], "before", "after", "change").to_a)
    assert_equal 10, times(json_of("diff", "before", "after", "--sort", "total")["methods"], "change")["main"]
    assert_match(/\Awall: 100 ms -> 110 ms \(\+10.0 ms, \+10.0%\)$.* new /m, text_of("diff", "before", "after"))
    assert_includes text_of("diff", "after", "after"), "(no change)"
  end

  def test_the_gate
    assert_fails 1, /grew by 10.0%, which is over 9.5%/, "diff", "before", "after", "--fail-over", "9.5%"
    assert_equal 0, profiler("diff", "before", "after", "--fail-over", "10").status
    assert_equal 0, profiler("diff", "after", "before", "--fail-over", "0").status
    assert_fails 1, /by 58.33%/, "diff", "before", "after", "--fail-over", "50", "--focus", "work"
    assert_fails 1, /from nothing/, "diff", "before", "after", "--fail-over", "50", "--focus", "fresh"
    assert_fails 2, /invalid argument: --fail-over ten/, "diff", "before", "after", "--fail-over", "ten"
  end

  def test_a_gate_with_nothing_to_measure_does_not_pass
    save("empty", build_profile)

    assert_fails 1, /no samples/, "diff", "before", "after", "--fail-over", "5", "--focus", "mistyped"
    assert_fails 1, /no samples/, "diff", "before", "empty", "--fail-over", "5"
  end

  def test_a_differential_page_is_written_even_when_the_gate_fails
    assert_fails 1, /Wrote d.html/, "diff", "before", "after", "-o", "d.html", "--fail-over", "1"
    assert_match(/\A<!doctype html>/i, File.read(File.join(dir, "d.html"), encoding: "UTF-8"))
    assert_fails 2, /must end in .html/, "diff", "before", "after", "-o", "d.txt"
  end

  def test_an_old_baseline_of_bare_counts_compares_with_time
    File.write(File.join(dir, "old.folded"), "main;work 50\n")

    assert_equal [50, 110], json_of("diff", "old.folded", "after").values_at("before", "after")
  end

  def test_a_cpu_profile_compares_with_the_cpu_time_of_a_wall_profile
    save("cpu", build_profile(types: TIME.first(2)) { _1.add(%w[work], [1, 7 * MS]) })
    save("other", build_profile(types: [%w[goroutine count]]))

    assert_equal ["cpu", 7 * MS, 110 * MS], json_of("diff", "cpu", "after").values_at("type", "before", "after")
    assert_fails 1, /different things: goroutine and wall/, "diff", "other", "after"
  end

  def test_two_heap_snapshots_point_at_the_leak
    { "early" => 1, "late" => 9 }.each do |name, size|
      save(name, build_profile(types: [%w[wall nanoseconds], %w[inuse_space bytes]], default: "wall") do |rows|
        rows.add(["Cache#store@cache.rb:12"], [0, size << 20], class: "String")
        rows.add(["Boot#load@boot.rb:3"], [0, 50 << 20], class: "Hash")
      end)
    end

    assert_match(/\+8.00 MiB .* Cache#store +cache.rb:12$/, text_of("diff", "early", "late"))
    assert_equal([["String", 8 << 20]],
                 json_of("diff", "early", "late", "--by", "class")["labels"].map { _1.values_at("name", "change") })
  end
end
