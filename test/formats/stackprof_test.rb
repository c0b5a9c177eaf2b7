# frozen_string_literal: true

require "json"
require "stringio"
require "test_helper"

class StackprofTest < ProfilerTest
  def read(data) = Profiler.load(StringIO.new(JSON.generate(data)))

  # Records with the real gem, and returns its own figures beside our reading of them.
  def record(options)
    File.write(File.join(dir, "record.rb"), <<~RUBY)
      require "json"
      require "stackprof"
      def shared(count) = Array.new(count) { Object.new }
      def small = shared(300)
      def large = shared(900)
      def both = [small, large, shared(50)]
      StackProf::Report.new(StackProf.run(#{options}) { both }).print_json
    RUBY
    json = run_command(RbConfig.ruby, "record.rb").out
    [JSON.parse(json), Profiler.load(StringIO.new(json))]
  end

  def test_self_and_total_agree_with_stackprof_with_and_without_raw_stacks
    [true, false].each do |raw|
      data, profile = record("mode: :object, interval: 2, raw: #{raw}")
      pprof = Pprof.new(profile.to_pprof)

      assert_operator data["samples"], :>, 600
      assert_equal [data["samples"], data["samples"] * 2], [pprof.total(:samples), pprof.total(:alloc_objects)]
      data["frames"].values.group_by { _1["name"] }.each do |name, frames|
        assert_equal frames.sum { _1["samples"] }, pprof.total(:samples) { _1.leaf == name }, name
        next unless name.match?(/small|large|both/)

        assert_equal frames.first["total_samples"], pprof.total(:samples, under: name), name
      end
      assert_equal !raw, profile.stats.key?(:warning)
    end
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
