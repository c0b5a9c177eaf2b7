# frozen_string_literal: true

require "test_helper"
require "page/page_test_case"
require "support/profiles"

# Opens our files in the real speedscope, has it save what it understood, and reads that.
class SpeedscopeTest < ProfilerTest
  include Profiles

  APP = File.expand_path("../page/node_modules/speedscope/dist/release/index.html", __dir__)
  CATCH_SAVE = <<~JS
    window.saved = new Promise((resolve) => { URL.createObjectURL = (blob) => (resolve(blob.text()), "#"); });
    HTMLAnchorElement.prototype.click = () => {};
    null
  JS

  def chromium = PageTestCase.chromium

  # speedscope requests its own scripts and fonts, which the page's tests would take for a fault.
  def teardown = chromium.problems.clear

  # Profile name => stack => self value.
  def understood(profile, name)
    bytes = File.binread(profile.export(File.join(dir, name)))
    File.write(loader = File.join(dir, "load.js"), %[speedscope.loadFileFromBase64("#{name}", "#{[bytes].pack("m0")}")])
    chromium.call("newPage", {})
    chromium.call("goto", "file://#{APP}#localProfilePath=#{loader}")
    chromium.call("waitForFunction", "document.title.includes(' - speedscope')")
    chromium.call("evaluate", CATCH_SAVE)
    chromium.call("keyboard.press", "Control+s")
    file = JSON.parse(chromium.call("evaluate", "window.saved"))
    file["profiles"].to_h { |saved| [saved["name"], replay(saved["events"], file.dig("shared", "frames"))] }
  end

  def replay(events, frames)
    stack = []
    events.each_cons(2).with_object(Hash.new(0)) do |(event, following), sums|
      event["type"] == "O" ? stack.push(frames[event["frame"]]["name"]) : stack.pop
      sums[stack.join(";")] += following["at"] - event["at"] if following["at"] > event["at"] && stack.any?
    end
  end

  def test_its_own_format_has_a_profile_for_each_thread
    found = understood(shop_profile, "a.speedscope.json")

    assert_equal({ "main (421)" => 680 * MS, "mailer (634)" => 140 * MS }, found.transform_values { _1.values.sum })
    assert_equal 45 * MS, found["main (421)"]["<main>;Rack::Head#call;Cart#total;Array#each;Cart#total;Cart#<=>"]
  end

  def test_pprof_and_folded_stacks
    { "a.pb.gz" => MS, "a.folded" => 1 }.each do |name, unit|
      stacks = understood(shop_profile, name).values.first

      assert_equal 820 * unit, stacks.values.sum
      assert_equal 430 * unit, stacks["<main>;Rack::Head#call;User.find;IO#read"]
    end
  end

  def test_a_trace
    profile = build_profile do |rows|
      rows.time(%w[main a], 2, events: [[0, 2000]])
      rows.time(%w[main b], 2, events: [[2000, 2000]])
    end

    assert_includes understood(profile, "a.trace.json").values, { "main;a" => 2000, "main;b" => 2000 }
  end
end
