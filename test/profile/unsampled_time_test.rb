# frozen_string_literal: true

require "test_helper"

# Merging many short profiles, at 1 ms a tick.
class UnsampledTimeTest < ProfilerTest
  TICK = 1_000_000
  UNSAMPLED = "(not sampled)"

  # A piece gets a tick as often as its length says: 2 in 10 of the first kind, and 8 in 10 of the second.
  def test_each_kind_gets_its_true_share_and_each_thread_keeps_its_total
    parts = { "brief" => 2, "longer" => 8 }.flat_map do |name, tenths|
      Array.new(20) { |index| piece(index % 10 < tenths ? name : UNSAMPLED, tenths, thread_id: "#{name} #{index}") }
    end
    found = merged(parts)

    assert_equal([4 * TICK, 16 * TICK, 0], ["brief", "longer", UNSAMPLED].map { found.total(:cpu, under: _1) })
    assert_equal found.total(:cpu), found.total(:wall)
    assert_equal([2 * TICK / 10] * 20, Array.new(20) { |index| found.total(:cpu, thread_id: "brief #{index}") })
  end

  def test_time_never_moves_to_another_endpoint
    found = merged(([piece(UNSAMPLED, 5, endpoint: "a")] * 10) + ([piece("b", 5, endpoint: "b")] * 10))

    assert_equal([5 * TICK] * 2, [UNSAMPLED, "b"].map { |name| found.total(:cpu, under: name) })
  end

  def test_time_stays_when_there_is_little_of_it_or_no_tick_lacks_any
    assert_equal TICK, merged([piece(UNSAMPLED, 10), piece("a", 1)]).total(:cpu, under: UNSAMPLED)
    assert_equal 50 * TICK, merged([piece(UNSAMPLED, 500), piece("a", 10)]).total(:cpu, under: UNSAMPLED)
  end

  private

  def merged(parts) = Pprof.new(parts.first.merge(*parts.drop(1)).to_pprof)

  def piece(name, tenths, **labels)
    tables = Profiler.const_get(:Tables).create
    [%w[samples count], %w[cpu nanoseconds], %w[wall nanoseconds]].each { |column| tables.add_column(*column) }
    stack = tables.add_stack(0, [tables.add_frame(tables.add_function(name, "", 0), 0, 0, false, 0)])
    time = tenths * TICK / 10
    set = tables.add_label_set([%w[state running], *labels.transform_keys(&:name)])
    tables.add_row(stack, set, [name == UNSAMPLED ? 0 : 1, time, time])
    Profiler::Profile.new(tables, { tick_ns: TICK, unsampled_ns: name == UNSAMPLED ? time : 0 })
  end
end
