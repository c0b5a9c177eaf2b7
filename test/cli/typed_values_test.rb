# frozen_string_literal: true

require "test_helper"
require "support/command_line"

class TypedValuesTest < ProfilerTest
  include CommandLine

  Options = Profiler.const_get(:Options)
  Quantity = Profiler.const_get(:Quantity)

  def test_durations
    { "30" => 30, "0.5" => 0.5, ".5s" => 0.5, "250ms" => 0.25, " 2 M " => 120, "24H" => 86_400, "7 days" => 604_800,
      "1h30m" => 5400, "1 min 5 secs" => 65, "1_000" => 1000, "1e3" => 1000,
      "500µs".b => 0.0005 }.each do |text, seconds|
      assert_in_delta seconds, Quantity.seconds(text), 1e-9, text
    end
    ["", "s", "-1s", "1,5s", "1h30", "2 parsecs", "1.2.3s", "5ss", "\xFF"].each do |text|
      assert_nil Quantity.seconds(text), text.inspect
    end
  end

  def test_sizes
    { "4096" => 4096, "2048B" => 2048, "512k" => 512 << 10, "64MiB" => 64 << 20, "64 mb" => 64 << 20,
      "1.5GB" => 3 << 29, "1T" => 1 << 40 }.each { |text, bytes| assert_equal bytes, Quantity.bytes(text), text }
    ["", "GB", "1,5GB", "-1k", "1ms", "1ib"].each { |text| assert_nil Quantity.bytes(text), text }
  end

  def test_variables_take_units_and_any_case
    { "1ms" => 1000, "500US" => 500, "0.25 ms" => 250, "1s" => 1_000_000, "2000" => 2000 }.each do |text, interval|
      assert_equal({ interval: }, Options.from_env("PROFILER_INTERVAL" => text))
    end
    assert_equal({ mode: :cpu, max_memory: 3 << 29 },
                 Options.from_env("PROFILER_MODE" => "CPU", "PROFILER_MAX_MEMORY" => "1.5GB"))
  end

  def test_a_refusal_names_the_unit_and_repeats_what_was_typed
    ["1", "0.5", "2s", "100.5", "fast"].each do |text|
      assert_fails 2, /from 100us to 1s.*microseconds, not "#{text}"/, "run", "--interval", text, "--", "true"
    end
    assert_fails 2, /from 1KiB to 1TiB.*not "64"/, "run", "--max-memory", "64", "--", "true"
  end

  def test_format_takes_any_case
    File.write(File.join(dir, "a.folded"), "main;work 3\n")

    %w[FOLDED Folded .folded].each do |name|
      assert_equal "main;work 3\n", text_of("convert", "a.folded", "--format", name)
    end
  end

  def test_dump_takes_a_duration
    no_process = (1 << 30).to_s

    assert_fails 1, /there is no process/, "dump", no_process, "2m"
    assert_fails 1, /there is no process/, "dump", no_process, "--seconds", "30S"
    assert_fails 2, /seconds must be/, "dump", no_process, "2h"
    assert_fails 2, /seconds must be.*soon/, "dump", no_process, "soon"
  end
end
