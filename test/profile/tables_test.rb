# frozen_string_literal: true

require "test_helper"
require "support/profiles"

class TablesTest < ProfilerTest
  include Profiles

  def tables = @tables ||= TABLES.of(shop_profile)
  def read(tables) = Pprof.new(tables.encode([]))

  def test_an_extract_holds_only_its_rows_and_columns_and_their_strings
    part = read(tables.extract(types: %w[cpu], rows: [2, 4]))

    assert_equal [{ "cpu" => 105 * MS }], part.samples.map(&:amounts)
    assert_empty part.strings & %w[User.find users#show wall/nanoseconds Mailer#run]
  end

  def test_the_packed_trie_holds_each_stacks_distance_from_its_parent_and_its_frame
    distances = tables.stack_parents.each_with_index.map { |parent, stack| stack - parent }

    assert_equal([distances.drop(1), tables.stack_frames.drop(1)], tables.packed_stacks.map { _1.unpack("V*") })
    assert_equal distances.size - 1, tables.stack_count
  end

  def test_rewritten_labels_join_rows_and_leave_no_trace_of_the_old
    profile = build_profile { |rows| 3.times { |n| rows.time(%w[a], 1, request: "r#{n}", size: [5, "bytes"]) } }
    part = TABLES.of(profile).extract do |labels|
      labels.slice("size").merge("host" => "h") if labels["request"] != "r0"
    end

    assert_equal([[2 * MS, { "size" => 5, "host" => "h" }]], read(part).samples.map { [_1.amounts["wall"], _1.labels] })
    assert_includes part.label_sets.last, ["size", 5, "bytes"]
    refute_includes read(part).strings, "r1"
  end

  def test_a_deep_stack_keeps_its_leaf_end
    stacks = read(tables.extract(max_depth: 3)).samples.map(&:names)

    assert_equal ["<main>", "Rack::Head#call", "Cart#total"], stacks[0]
    assert_equal ["(truncated)", "Cart#total", "Cart#<=>"], stacks[2]
    refute read(tables.extract(max_depth: 2, rows: [2])).samples.first.frames.last.inlined
  end

  def test_no_call_can_leave_a_dangling_id
    open = TABLES.create.tap { _1.add_column("a", "count") }

    [-> { open.add_frame(1, 0, 0, false, 0) }, -> { open.add_stack(0, [1]) }, -> { open.add_row(0, 1, [1]) },
     -> { open.add_event(1, 0, 0) }, -> { open.row_values(1) }, -> { open.copy(tables, rows: [7]) },
     -> { tables.path(99) }].each { |call| assert_raises(IndexError, &call) }
    assert_raises(ArgumentError) { tables.totals([0], tables.row_values(0)) }
    assert_raises(FrozenError) { tables.add_comment("late") }
    assert_raises(FrozenError) { open.copy(open) }
  end

  def test_profiles_that_are_let_go_are_collected_though_they_hold_few_objects
    build_profile { |rows| 10_000.times { |n| rows.time(["a" * 200, "b#{n}" * 50], 1) } }.export(File.join(dir, "a"))
    result = assert_ruby(<<~RUBY)
      profile = Profiler.load("a")
      200.times { profile.merge }
      print File.read("/proc/self/status")[/VmHWM:\\s*(\\d+)/, 1]
    RUBY

    assert_operator Integer(result.out), :<, 300 * 1024
  end

  def test_origins
    {
      ["A#b", "/app/gems/billing/lib/a.rb"] => [:app, nil], ["A#b", "a.rb"] => [:app, nil], ["main", ""] => [:app, nil],
      ["A#b", "/usr/lib/ruby/gems/3.4.0/gems/net-http-0.4.1/lib/a.rb"] => [:gem, "net-http"],
      ["A#b", "/v/gems/nokogiri-1.16.0.rc1-x86_64-linux/lib/a.rb"] => [:gem, "nokogiri"],
      ["A#b", "/v/gems/aws-sdk-s3-1.2.0/lib/a.rb"] => [:gem, "aws-sdk-s3"],
      ["A#b", "/home/u/.rvm/gems/ruby-3.3.0/gems/http-2-1.0.0/lib/a.rb"] => [:gem, "http-2"],
      ["A#b", "/v/bundler/gems/rails-0123456789ab/activesupport/lib/a.rb"] => [:gem, "rails"],
      ["A#b", "/usr/lib/ruby/3.1.0/set.rb"] => [:stdlib, nil], ["A#b", "<internal:kernel>"] => [:stdlib, nil],
      ["Profiler.run", "/src/profiler/lib/profiler.rb"] => [:gem, "profiler"],
      ["A#b", "<cfunc>"] => [:c, nil], ["A#b [zjit]", "a.rb"] => [:jit, nil], ["(sweeping)", ""] => [:gc, nil],
      ["(off CPU)", ""] => [:waiting, nil], ["(dropped)", ""] => [:other, nil],
      ["deflate", "deflate.c", "/lib/libz.so.1"] => [:native, "libz.so.1"], ["read", "", "[kernel]"] => [:kernel, nil]
    }.each do |frame, expected|
      assert_equal expected, Profiler.const_get(:Origin).of(*frame).then { [_1.kind, _1.name] }, frame.inspect
    end
  end
end
