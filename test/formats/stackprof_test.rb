# frozen_string_literal: true

require "json"
require "stringio"
require "test_helper"

class StackprofTest < ProfilerTest
  FRAMES = { 1 => { name: "a" }, 2 => { name: "b" }, 3 => { name: "<main>" } }.freeze

  def read(data) = Profiler.load(StringIO.new(JSON.generate(data)))

  def pprof(data) = Pprof.new(read(data).to_pprof)

  def leaf_times(pprof, type)
    %w[a b].push("(missed samples)").map { |name| pprof.total(type) { _1.leaf == name } / 1000 }
  end

  # Records with the real gem, and returns its own figures beside our reading of its dump and of its JSON.
  def record(options, work)
    File.write(File.join(dir, "record.rb"), <<~RUBY)
      require "stackprof"
      def shared(count) = Array.new(count) { Object.new }
      def ping(depth) = [shared(depth), (pong(depth - 1) if depth.positive?)]
      def pong(depth) = depth.times.map { |index| index.odd? ? ping(index) : shared(9) }
      def small = [30].each { |count| shared(count) && ping(4) }
      def large = [90, 40].each { |count| shared(count) && pong(7) }
      numbers = Array.new(300_000) { rand }
      StackProf.run(out: "a.dump", metadata: { at: Time.now }, #{options}) { #{work} }
      StackProf::Report.from_file("a.dump").print_json
    RUBY
    json = run_command(RbConfig.ruby, "record.rb").out
    [JSON.parse(json), Profiler.load(File.join(dir, "a.dump")), Profiler.load(StringIO.new(json))]
  end

  def test_self_and_total_are_stackprofs_own_even_under_recursion
    ["raw: true", "raw: false", "aggregate: false"].each do |option|
      data, *profiles = record("mode: :object, interval: 2, #{option}", "[small, large, shared(50)]")
      methods = data["frames"].values.group_by { _1["name"] }.select { |_name, frames| frames.one? }

      assert_empty %w[Object#ping Array#each Enumerable#map] - methods.keys
      profiles.each do |profile|
        pprof = Pprof.new(profile.to_pprof)

        assert_equal [data["samples"], data["samples"] * 2], [pprof.total(:samples), pprof.total(:alloc_objects)]
        methods.each do |name, (frame)|
          assert_equal frame.values_at("samples", "total_samples"),
                       [pprof.total(:samples) { _1.leaf == name }, pprof.total(:samples, under: name)], name
        end
        assert_equal option != "raw: true", profile.stats.key?(:warning)
      end
    end
  end

  def test_a_real_wall_profile_covers_the_ticks_that_it_missed
    data, profile = record("mode: :wall, raw: true", "3.times { numbers.sort }; sleep 0.01")
    ticks = data["samples"] + data["missed_samples"]

    assert_operator data["missed_samples"], :>, 10
    assert_operator Pprof.new(profile.to_pprof).total(:wall), :>=, ticks * 950_000
  end

  def test_wall_time_follows_the_deltas
    found = pprof(mode: "wall", frames: FRAMES, raw: [1, 1, 2, 1, 2, 1], raw_timestamp_deltas: [900, 1100, 50_000])

    assert_equal [2000, 50_000, 0], leaf_times(found, :wall)
  end

  # The second sample is held for 50 ms, as through a long C call, and no delta covers that.
  HELD = { frames: FRAMES, raw: [1, 1, 1, 1, 2, 1, 1, 1, 1], raw_timestamp_deltas: [1000, 1000, 1000],
           raw_sample_timestamps: [8000, 9000, 60_000], missed_samples: 50 }.freeze

  def test_a_held_sample_gets_the_time_that_it_was_held
    assert_equal [2000, 51_000, 0], leaf_times(pprof(mode: "wall", **HELD), :wall)
    assert_equal [2000, 51_000, 0], leaf_times(pprof(mode: "cpu", **HELD), :cpu)
  end

  def test_the_last_sample_can_be_held_too
    assert_equal [32_000, 51_000, 0], leaf_times(pprof(mode: "wall", **HELD, missed_samples: 80), :wall)
  end

  def test_the_time_between_two_runs_in_one_file_is_no_samples
    assert_equal [2000, 1000, 0], leaf_times(pprof(mode: "wall", **HELD, missed_samples: 0), :wall)
    assert_equal [2000, 1000, 9000], leaf_times(pprof(mode: "wall", **HELD, missed_samples: 9), :wall)
  end

  def test_missed_ticks_with_no_times_get_a_frame_and_a_warning
    frames = { 1 => { name: "a", samples: 10 }, 2 => { name: "<main>", edges: { 1 => 10 } } }

    assert_equal [10_000, 0, 90_000], leaf_times(pprof(mode: "wall", frames:, missed_samples: 90), :wall)
    assert_includes read(mode: "wall", frames:, missed_samples: 90).stats[:warning], "(missed samples)"
    # On another thread stackprof counts each tick twice.
    assert_equal [10_000, 0, 40_000],
                 leaf_times(pprof(mode: "wall", frames: frames.slice(1), missed_samples: 90), :wall)
  end

  def test_cpu_time_goes_by_the_kernels_tick_when_the_deltas_show_it
    data = { mode: "cpu", frames: FRAMES, raw: [1, 1, 10] }

    assert_equal 40_000_000, pprof(**data, raw_timestamp_deltas: ([3960] * 9) + [500_000]).total(:cpu)
    assert_equal 10_000_000, pprof(**data, raw_timestamp_deltas: [990, 4000] * 5).total(:cpu)
  end

  def test_self_by_line_with_no_raw_stacks
    frames = { 1 => { name: "a", file: "a.rb", samples: 5, lines: { 3 => [2, 2], 4 => [9, 3], 5 => [1, 0] } } }
    samples = pprof(mode: "custom", frames:).samples

    assert_equal({ 3 => 2, 4 => 3 }, samples.to_h { [_1.frames.last.line, _1.amounts.values.first] })
  end

  def test_a_frame_with_no_name
    assert_equal ["(unknown)"],
                 pprof(mode: "cpu", frames: { 1 => { file: "<cfunc>" } }, raw: [1, 1, 1]).samples.first.names
  end

  def test_time_is_samples_times_the_interval
    frames = { 7 => { name: "a", file: "a.rb", line: 2 }, 8 => { name: "b", file: "<cfunc>", line: nil } }
    pprof = Pprof.new(read(mode: "cpu", interval: 500, frames:, raw: [2, 7, 8, 4.0], raw_lines: [2, 3, 0, 4]).to_pprof)

    assert_equal ["cpu", 2_000_000], [pprof.default_type, pprof.total(:cpu)]
    assert_equal([["a", "a.rb", 3, 2], ["b", "<cfunc>", 0, 0]], pprof.samples.first.frames.map { _1.to_a.first(4) })
  end

  def test_damage_is_named
    [{ raw: [3, 7] }, { raw: [1, 9, 1] }, { raw: [1, 7, -1] }, { raw: "x" }, { interval: "x" }].each do |part|
      error = assert_raises(Profiler::FormatError) { read(mode: "cpu", frames: { 7 => { name: "a" } }, **part) }

      assert_match(/damaged: it has \S+ in place of /, error.message)
    end
    assert_includes assert_raises(Profiler::FormatError) {
      Profiler.load(StringIO.new('{"mode":"c'))
    }.message, "truncated"
  end
end
