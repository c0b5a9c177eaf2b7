# frozen_string_literal: true

require "test_helper"
require "profiler/reporter/comparison"
require_relative "../support/profiles"

# The statistics and the wording of `profiler compare`, on runs with known numbers. Every random one is seeded.
class ComparisonTest < ProfilerTest
  include Profiles

  Comparison = Profiler.const_get(:Reporter)::Comparison
  NOISE = [0, 3, -2, 1, -3, 2, -1, 0].freeze

  def test_students_t_agrees_with_the_printed_tables
    { [1, 0.05] => 12.706, [2, 0.05] => 4.303, [9, 0.05] => 2.262, [4, 0.01] => 4.604, [10, 0.001] => 4.587,
      [120, 0.05] => 1.980 }.each do |arguments, value|
      assert_in_delta value, Comparison::StudentT.critical(*arguments), 0.001
    end
  end

  # With a steady A, the interval is the plain t interval of B: 130 ± 4.303 * 10 / sqrt(3).
  def test_an_interval_worked_by_hand
    estimate = Comparison::Estimate.new([100] * 3, [120, 130, 140], 4.303)

    assert_equal [30.0, "+5.2% to +54.8%"], [estimate.percent, estimate.interval]
  end

  def test_what_slows_both_of_a_pair_cancels
    assert_equal "+10.0%", Comparison::Estimate.new([100, 120, 110], [110, 132, 121], 4.303).interval
  end

  # The runs have a long tail, as on a busy machine, and each comparison stops as soon as it can.
  def test_stopping_early_keeps_the_error_under_five_percent
    slow!
    random = Random.new(1)
    looks = Comparison.looks(5, 20)
    criticals = looks.to_h { |count| [count, Comparison::StudentT.critical(count - 1, 0.05 / looks.size)] }
    wrong = 1000.times.count do
      was, now = [1000, 1100].map { |mean| Array.new(20) { (mean * (0.8 - (0.2 * Math.log(random.rand)))).round } }
      criticals.any? do |count, critical|
        Comparison::Estimate.new(was.first(count), now.first(count), critical).then { _1.low > 10 || _1.high < 10 }
      end
    end

    assert_equal [5, 10, 20], looks
    assert_includes 10..50, wrong
  end

  def test_verdicts
    { [130, nil] => :slower, [70, nil] => :faster, [100, nil] => :unclear,
      [130, 10] => :fail, [100, 10] => :pass, [110, 10] => :undecided }.each do |(after, fail_over), verdict|
      assert_equal verdict, compare({ "work" => 100 }, { "work" => after }, fail_over:).verdict
    end
  end

  def test_more_looks_widen_the_interval
    one, three = [1, 3].map { |looks| compare({ "work" => 100 }, { "work" => 130 }, looks:).estimate }

    assert_operator three.low, :<, one.low
  end

  def test_exact_counts_need_no_margin
    rounds = ->(*counts) { Array.new(2) { counts.map { |count| objects(count) } } }
    judge = ->(*counts, **options) { Comparison.new(%w[a b], rounds.call(*counts), type: "alloc_objects", **options) }

    assert_equal %i[same more], [judge.call(7, 7).verdict, judge.call(7, 8).verdict]
    assert_equal %i[pass fail], [judge.call(7, 7, fail_over: 0.0).verdict, judge.call(7, 8, fail_over: 0.0).verdict]
    assert_equal([["Kernel#dup", 1]], judge.call(7, 8).table.rows.map { |row| row.values_at(:name, :change) })
  end

  def test_among_many_noisy_methods_only_the_one_that_moved_is_listed
    random = Random.new(1)
    rounds = Array.new(10) do
      [10, 20].map do |hot|
        run_of((1..99).to_h { |n| ["cold#{n}", 8 + random.rand(4.0)] }.merge("hot" => hot + random.rand))
      end
    end
    found = Comparison.new(%w[a b], rounds, type: "cpu").document.to_h

    assert_equal [["hot"], 100], [found[:methods].map { |row| row[:name] }, found[:tested]]
  end

  def test_the_apps_caller_of_a_c_method_is_listed_after_it
    before, after = [50, 90].map { |time| { "Cart#total;Array#sort@<cfunc>" => time, "Cart#tax" => 50 } }
    listed = ->(**options) { compare(before, after, **options).table.rows.map { |row| row.values_at(:name, :in) } }

    assert_equal [["Array#sort", :self], ["Cart#total", :total]], listed.call
    assert_equal [["Cart#total", :self]], listed.call(app: true)
  end

  def test_work_that_is_new_has_no_percent_and_fails_a_limit
    comparison = compare({ "old" => 50 }, { "old" => 50, "fresh" => 40 }, focus: "fresh", fail_over: 10.0)

    assert_equal [nil, nil, :fail], comparison.document.to_h.values_at(:percent, :high, :verdict)
    assert_includes Comparison::Markdown.new(comparison).to_s, "| **Total** | 0 | 40.0 ms | new |"
  end

  def test_nothing_to_judge_is_an_error
    { { focus: "wrok" } => /neither command has cpu to judge; no method or file matches wrok/,
      { focus: "work", fail_over: 10.0 } => /B has no cpu to judge/ }.each do |options, message|
      error = assert_raises(Profiler::Error) { compare({ "work" => 50 }, { "renamed" => 50 }, **options).check }

      assert_match message, error.message
    end
  end

  def test_names_stay_text_in_markdown
    name = "Set#| `<img>` all\n"
    lines = Comparison::Markdown.new(compare({ name => 50 }, { name => 90 })).to_s.lines

    assert_equal "**B is slower, after 8 runs of each.**\n", lines.first
    assert_includes lines[5], "| `` Set#\\| `<img>` all\\n `` (self) `/app/main.rb"
  end

  private

  def run_of(times)
    build_profile { |rows| times.each { |stack, time| rows.time(["<main>", *stack.split(";")], time) } }
  end

  def objects(dups)
    build_profile(types: [%w[alloc_objects count]]) do |rows|
      rows.add(["<main>", "work"], [1_000_000])
      rows.add(["<main>", "Kernel#dup@<cfunc>"], [dups])
    end
  end

  def compare(before, after, **options)
    rounds = NOISE.zip(NOISE.rotate).map do |noises|
      [before, after].zip(noises).map { |times, noise| run_of(times.transform_values { |time| time + noise }) }
    end
    Comparison.new(%w[a b], rounds, type: "cpu", **options)
  end
end
