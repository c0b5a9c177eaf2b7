# frozen_string_literal: true

require "json"
require "set"
require "stringio"
require "test_helper"
require "support/other_tools"
require "support/profiles"

class SpeedscopeReadingTest < ProfilerTest
  include Profiles

  def read(data) = Profiler.load(StringIO.new(JSON.generate(data)))
  def text(profile, format) = profile.export(StringIO.new(+""), format:).string

  def test_sampled_and_evented_profiles_in_different_units
    profile = read(OtherTools.speedscope)
    found = Pprof.new(profile.to_pprof).samples.to_h { [[_1.labels["thread_name"], *_1.names], _1.amounts.values.sum] }

    assert_equal({ %w[one a] => 4.5 * MS, %w[one a b] => 2 * MS, %w[two a] => 2 * MS, %w[two a b] => MS }, found)
    assert_equal [[0, 1000, 3000, 10_000], [1000, 2000, 1000, 2500]], TABLES.of(profile).events.drop(1)
  end

  def test_our_own_file_comes_back_with_its_type_and_threads
    objects = build_profile(types: [%w[alloc_objects count]]) { _1.add(%w[a b], [7], thread_name: "x (y)", pid: "4") }

    [shop_profile, objects].each do |profile|
      written = text(profile, :speedscope)
      loaded = Profiler.load(StringIO.new(written))

      assert_equal TABLES.of(profile).columns.last(1), TABLES.of(loaded).columns
      assert_equal text(profile, :folded), text(loaded, :folded)
      assert_equal(*[profile, loaded].map do |side|
        TABLES.of(side).labels.to_set { _1.slice("thread_name", "thread_id", "pid") }
      end)
    end
  end

  def test_fractions_with_no_unit_are_kept
    data = OtherTools.speedscope.merge(profiles: [{ type: "sampled", unit: "none", samples: [[0]], weights: [0.4] }])

    assert_equal "a 400\n", text(read(data), :folded)
  end

  def test_damage_is_named
    {
      "frames still open" => ->(evented, _) { evented[:events].pop },
      "out of order" => ->(evented, _) { evented[:events][2][:at] = 0 },
      "the frame that opened last" => ->(evented, _) { evented[:events][2][:frame] = 0 },
      "3 weights" => ->(_, sampled) { sampled[:weights].pop },
      "-1 in place of an amount" => ->(_, sampled) { sampled[:weights][0] = -1 },
      "9 in place of an index below 2" => ->(_, sampled) { sampled[:samples][0] = [9] },
      '"hours" in place of a unit' => ->(_, sampled) { sampled[:unit] = "hours" }
    }.each do |cause, damage|
      data = OtherTools.speedscope.tap { damage.call(*_1[:profiles]) }

      assert_includes assert_raises(Profiler::FormatError) { read(data) }.message, cause
    end
  end
end
