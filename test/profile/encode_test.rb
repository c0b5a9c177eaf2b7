# frozen_string_literal: true

require "test_helper"
require "support/profiles"

class EncodeTest < ProfilerTest
  include Profiles

  def go(profile, *flags)
    profile.export(File.join(dir, "p.pb.gz"))
    result = run_command("go", "tool", "pprof", *flags, "p.pb.gz", deadline: 180)

    assert_predicate result.status, :success?, result.err
    assert_empty result.err
    result.out
  end

  # So many rows are written in another order.
  def test_a_large_profile_keeps_each_rows_stack_values_and_timeline
    slow!
    random = Random.new(1)
    tables = Profiles::TABLES.of(Profiles.build_profile).extract
    frames = Array.new(40) { |at| tables.add_frame(tables.add_function("m#{at}", "a.rb", 1), 1, 0, false, 0) }
    (1..70_000).each do |number|
      stack = tables.add_stack(0, Array.new(number == 9 ? 0 : random.rand(3..6)) { frames.sample(random:) })
      tables.add_event(tables.add_row(stack, 0, [1, number, 0]), number, 1)
    end
    read = Profiles::TABLES.of(Profiler.load(StringIO.new(Profiler::Profile.new(tables, {}).to_pprof)))

    assert_operator read.row_count, :>, 50_000
    refute_equal tables.row_values(1), read.row_values(1)
    assert_empty rows_of(tables) - rows_of(read)
  end

  def test_an_independent_reader_finds_what_was_put_in
    pprof = Pprof.new(shop_profile.to_pprof)

    assert_equal TIME.to_h, pprof.types
    assert_equal ["wall", %w[wall nanoseconds], MS], [pprof.default_type, pprof.period_type, pprof.period]
    assert_equal [1_700_000_000 * (10**9), 1000 * MS], [pprof.time_nanos, pprof.duration_nanos]
    assert_equal [820 * MS, 430 * MS], [pprof.total(:wall), pprof.total(:wall, endpoint: "users#show")]
    assert_equal ["Cart#<=>", "/app/cart.rb", 9, 1], pprof.samples[2].frames.last.to_a.first(4)
  end

  def test_go_reads_it_without_a_warning_and_keeps_ruby_names
    top = go(shop_profile, "-top")

    assert_match(/^ +0 +0% +100% +640ms 78.05% +<main>$/, top)
    assert_match(/^ +45ms .* Cart#<=>$/, top)
    assert_match(/^ +105ms .* Cart#total \[yjit\] \(inline\)$/, top)
    refute_includes top, "profiler"
  end

  def test_go_folds_the_jit_mark_into_its_method
    top = go(shop_profile, "-top", "-noinlines")

    assert_match(/^ +165ms .* Cart#total$/, top)
    refute_includes top, "yjit"
  end

  def test_go_shows_what_was_dropped_and_the_warning
    top = go(shop_profile(dropped: 3, warning: "the hook stopped"), "-top")

    assert_includes top, "profiler: samples charged to (dropped): 3"
    assert_includes top, "profiler: the hook stopped"
  end

  def test_native_frames_keep_their_mapping_and_need_no_symbolising
    profile = build_profile { _1.time(["<main>", "deflate@@/no/such/libz.so.1"], 5) }
    frame = Pprof.new(profile.to_pprof).samples.first.frames.last

    assert_equal [0x1000, 0x9000, 0, "/no/such/libz.so.1", "b1d"], frame.mapping.to_a
    assert_equal 0x1000 + "deflate".sum, frame.address
    assert_includes go(profile, "-top"), "deflate"
  end

  def test_the_timeline_is_gaps_and_lengths_in_order_of_start
    pprof = Pprof.new(build_profile { _1.time(%w[a], 3, events: [[5000, 1000], [100, 900], [5900, 7]]) }.to_pprof)
    breakdown = Pprof::Wire.fields(pprof.samples.first.fields[1000].first)
    gaps = Pprof::Wire.numbers(breakdown[1]).map { |zigzag| (zigzag >> 1) ^ -(zigzag & 1) }

    assert_equal [[100, 4000, -100], [900, 1000, 7]], [gaps, Pprof::Wire.numbers(breakdown[2])]
    assert_equal "microseconds", pprof.strings[pprof.fields[1000].first]
  end

  def test_go_reads_a_timeline_as_if_there_were_none
    with, without = [[[0, 900], [4000, 2100]], []].map { |events| build_profile { _1.time(%w[a b], 3, events:) } }

    assert_equal go(without, "-raw"), go(with, "-raw")
  end

  def test_no_string_is_written_twice
    profile = build_profile { _1.time(["ruby", "microseconds", "nul\0inside"], 1, events: [[0, 1]]) }

    assert_equal ["ruby", "microseconds", "nul\0inside"], Pprof.new(profile.to_pprof).names
  end

  def test_a_profile_with_no_samples_is_valid
    assert_empty Pprof.new(build_profile.to_pprof).samples
  end

  def test_threads_can_encode_one_profile_at_once
    profile = build_profile { |rows| 3000.times { |n| rows.time(["a#{n % 50}", "b#{n}"], 1) } }

    assert_equal [profile.to_pprof], Array.new(4) { Thread.new { profile.to_pprof } }.map(&:value).uniq
  end

  private

  def rows_of(tables)
    frames = tables.frames
    functions = tables.functions
    rows, starts = tables.events
    times = rows.zip(starts).group_by(&:first)
    tables.row_stacks.zip(tables.row_values(1)).each_with_index.map do |(stack, value), row|
      [tables.path(stack).map { |frame| functions[frames[frame].first].first }, value, times[row]&.map(&:last)].inspect
    end
  end
end
