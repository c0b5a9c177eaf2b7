# frozen_string_literal: true

require "json"
require "stringio"
require "test_helper"
require "support/profiles"

class DeepStackTest < ProfilerTest
  include Profiles

  NAMES = Array.new(4096) { |depth| "Deep#m#{depth}" }.freeze

  # In a fiber, whose machine stack is small.
  def exported(format)
    profile = build_profile { _1.time(NAMES, 5, events: [[0, 5000]]) }
    Fiber.new { profile.export(StringIO.new, format:).string }.resume
  end

  def test_pprof_and_folded_stacks_read_back
    %i[pprof folded].each do |format|
      assert_equal NAMES, Pprof.new(Profiler.load(StringIO.new(exported(format))).merge.to_pprof).samples.first.names
    end
  end

  def test_speedscope
    file = JSON.parse(exported(:speedscope))

    assert_equal(NAMES, file.dig("profiles", 0, "samples", 0).map { file.dig("shared", "frames", _1, "name") })
  end

  def test_trace
    assert_equal(NAMES, JSON.parse(exported(:trace))["traceEvents"].select { _1["cat"] == "app" }.map { _1["name"] })
  end

  def test_text
    assert_match(/100.0%  Deep#m4095/, exported(:text))
  end
end
