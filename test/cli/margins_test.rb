# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"

class ReportedMarginsTest < ProfilerTest
  include CommandLine

  def setup
    save("a", heap)
  end

  def test_the_total_and_each_row_have_a_margin
    text = text_of("report", "a", "--by", "line")

    assert_match %r{\A1.37 MiB still alive \(\+/- 512 KiB, with 95% confidence\)$}, text
    assert_match %r{self +margin +total +margin\n( +1000 KiB +71.4% +\+/- 216 KiB){2} +Cache}, text
    assert_match(/^ +1.00 KiB +0.1% +1.00 KiB +0.1% +Boot#load/, text)
  end

  def test_a_margin_is_that_of_its_own_samples_in_every_view
    { %w[--by method] => "methods", %w[--by line] => "lines", %w[--tree] => "tree", %w[--by class] => "labels",
      %w[--by class,method] => "methods", %w[--method Job#perform] => "callees" }.each do |flags, key|
      assert_empty [store, render] - json_of("report", "a", *flags).fetch(key).map { _1["total_margin"] }, flags
    end
    assert_equal([store], json_of("report", "a", "--source", "Cache#store")["source"].map { _1["self_margin"] })
    assert_equal [0, json_of("report", "a", "--focus", "Job")["margin"]],
                 json_of("report", "a", "--method", "Job#perform")["method"][0].values_at("self_margin", "total_margin")
  end

  def test_margins_survive_filters_files_and_merges
    text_of("convert", "a", "b.pb.gz", "--label", "class=String")

    assert_equal store, json_of("report", "a", "--focus", "Cache")["margin"]
    assert_equal store, json_of("report", "b.pb.gz")["margin"]
    assert_equal width(4000 << 10, 400 * ((10 << 10)**2)), json_of("report", *["b.pb.gz"] * 4)["margin"]
  end

  def test_margins_survive_the_cutting_of_a_timeline
    profile = build_profile(types: [%w[wall nanoseconds], %w[inuse_space bytes]]) do |rows|
      rows.add(["early"], [100 * MS, 0], events: [[0, 100_000]])
      rows.add(["Cache#store"], [900 * MS, 1000 << 10], events: [[100_000, 900_000]])
      rows.tables.add_variance(2, 1, 100.0 * ((10 << 10)**2))
    end

    assert_equal store, profile.report(since: Time.at(1_700_000_000.5))["margin"]
    assert_equal store, profile.report(by: :minute)["margin"]
  end

  def test_finding_no_sample_is_not_certainty
    assert_operator json_of("report", "a", "--label", "class=Set")["margin"], :>, 100 << 10
  end

  def test_a_diff_has_the_margin_of_each_change
    save("b", heap(stored: 400))
    found = json_of("diff", "a", "b")

    assert_in_delta Math.hypot(store, width(4000 << 10, 400 * ((10 << 10)**2))), found["methods"][0]["change_margin"], 2
    assert_match %r{\(\+2.93 MiB, \+214.1%, \+/- \d+ KiB\)}, text_of("diff", "a", "b")
    assert_operator found["margin"], :>, found["methods"][0]["change_margin"]
  end

  def test_exact_values_and_nonsense_from_a_file_have_none
    save("shop", shop_profile)
    save("odd", build_profile(types: [%w[inuse_space bytes]]) do |rows|
      rows.add(["a"], [1])
      [Float::NAN, -1.0].each { |variance| rows.tables.add_variance(1, 0, variance) }
    end)
    save("huge", heap(variance: Float::INFINITY))

    %w[shop odd].each { |name| refute_match %r{margin|\+/-}, text_of("report", name) }
    assert_kind_of Integer, json_of("report", "huge", "huge")["margin"]
  end

  private

  def store = width(1000 << 10, 100 * ((10 << 10)**2))
  def render = width(400 << 10, 4 * ((100 << 10)**2))

  # The mean m that the value is 1.96 deviations below, where a mean's variance is in proportion to it.
  def width(value, variance)
    (0..).bsearch { |more| more.positive? && more >= 1.96 * Math.sqrt(variance.fdiv(value) * (value + more)) }
  end

  # 100 samples of 10 KiB under Cache#store, 4 of 100 KiB under Page#render, and an exact 1 KiB.
  def heap(stored: 100, variance: stored * ((10 << 10)**2))
    build_profile(types: [%w[inuse_space bytes]]) do |rows|
      rows.add(["Job#perform", "Cache#store@/app/cache.rb:4"], [stored * (10 << 10)], class: "String")
      rows.add(["Job#perform", "Page#render"], [400 << 10], class: "Array")
      rows.add(["Boot#load"], [1 << 10], class: "Hash")
      [variance, 4 * ((100 << 10)**2)].each.with_index(1) { |each, row| rows.tables.add_variance(row, 0, each.to_f) }
    end
  end
end
