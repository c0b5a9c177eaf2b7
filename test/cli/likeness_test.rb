# frozen_string_literal: true

require "test_helper"
require "support/command_line"
require "support/event_profiles"

# What `diff` does about sides that are not alike, and about changes that sampling alone could make.
class LikenessTest < ProfilerTest
  include CommandLine
  include EventProfiles

  def test_unequal_numbers_of_files_get_a_warning_and_can_be_scaled
    3.times { |n| run_file("before/#{n}", 100) }
    2.times { |n| run_file("after/#{n}", 130) }

    assert_equal ["the sides are not alike: before has 3 files and after has 2; --per file scales them"], warnings
    scaled = json_of("diff", "before", "after", "--per", "file")

    assert_equal [100 * MS, 130 * MS, 30.0, [], { "per" => "file", "before" => 3, "after" => 2 }],
                 scaled.values_at("before", "after", "percent", "warnings", "scale")
    assert_fails 1, /grew by 30.0%/, "diff", "before", "after", "--per", "file", "--fail-over", "20"
    assert_fails 1, /finds no request to count in BEFORE/, "diff", "before", "after", "--per", "request"
    assert_equal 260 * MS, json_of("diff", "before", "after", "--per", "second")["after"]
  end

  def test_the_files_of_requests_are_divided_by_endpoint
    { "before" => [%w[a a a b], 10], "after" => [%w[a b b], 15] }.each do |side, (endpoints, time)|
      endpoints.each_with_index do |endpoint, n|
        run_file("#{side}/#{n}", endpoint == "a" ? time : 100, { endpoint: }, requests: 1)
      end
    end

    assert_match(/before has 4 requests and after has 3; --per request/, warnings.first)
    assert_equal({ "a" => [10, 15] }, times(per_request("--by", "endpoint")["labels"], "before", "after"))
    assert_equal [10 * MS, 15 * MS], per_request("--label", "endpoint=a").values_at("before", "after")
    assert_match(/\Awall per request: 32.5 ms -> 71.7 ms .*\nPer request: before has 4, and after 3$/,
                 text_of("diff", "before", "after", "--per", "request", "--focus", "work"))
  end

  def test_a_longer_recording_counts_its_requests_by_their_events
    { "before" => [4, 10], "after" => [3, 10] }.each do |side, (requests, queries)|
      save(side, event_profile do |rows|
        rows.event(:request, "a", ["Puma#run"], requests, 50, endpoint: "a")
        rows.query(ISSUES, INDEX, queries, 5, endpoint: "a")
      end)
    end
    flags = %w[--type event_count --by sql --focus DashController]

    assert_equal [2.5, 3.33, 0.83, false], per_request(*flags)["labels"][0].values_at(*%w[before after change noise])
    assert_match(/\+0.83 +\+33% +2.50 +3.33 +SELECT/, text_of("diff", "before", "after", "--per", "request", *flags))
  end

  def test_other_options_rubies_and_jits_are_named
    run_file("before/0", 100, ruby: "3.3.6", jit: :none, interval: 1000, options: "events=true")
    run_file("after/0", 100, ruby: "3.4.1", jit: :yjit, interval: 500, options: "allocations=1 events=true")

    assert_equal ["the sides were recorded with different options: before with interval: 1000, allocations: false, " \
                  "and after with interval: 500, allocations: 1",
                  "the sides ran on different Rubies: before on 3.3.6, and after on 3.4.1",
                  "the sides ran with different JITs: before with no JIT, and after with YJIT"], warnings
    assert_empty json_of("diff", "after", "after")["warnings"]
  end

  def test_a_recording_notes_its_options
    assert_ruby('Profiler.run(out: "before") { 1 }; Profiler.run(out: "after", allocations: 1) { 1 }')

    assert_match(/before with allocations: false, and after with allocations: 1/, warnings.join)
  end

  def test_changes_of_a_few_samples_are_marked
    { "before" => [400, 100, 0], "after" => [420, 150, 2] }.each do |side, counts|
      save(side, build_profile do |rows|
        %w[steady slower rare].zip(counts) { |name, count| rows.add([name], [count, count * MS, count * MS]) }
      end)
    end

    assert_equal({ "slower" => false, "steady" => true, "rare" => true }, marks)
    assert_match(/~ is too small.*^ +\+50.0 ms.* slower.*^ +~ +\+20.0 ms.* steady/m, text_of("diff", "before", "after"))
    assert_equal([false, true], [[], %w[--focus steady]].map { json_of("diff", "before", "after", *_1)["noise"] })
  end

  def test_sampled_allocations_are_marked_and_exact_ones_are_not
    types = [%w[alloc_objects count], %w[alloc_space bytes]]
    { 100 => true, 1 => false }.each do |gap, noise|
      { "before" => 1000, "after" => 1200 }.each do |side, count|
        save(side, build_profile(types:, allocation_samples: count / gap) { _1.add(["dup"], [count, count * 40]) })
      end

      assert_equal({ "dup" => noise }, marks)
    end
  end

  private

  def warnings = json_of("diff", "before", "after")["warnings"]
  def per_request(*flags) = json_of("diff", "before", "after", "--per", "request", *flags)
  def marks = json_of("diff", "before", "after")["methods"].to_h { _1.values_at("name", "noise") }

  def run_file(name, milliseconds, labels = {}, **stats)
    FileUtils.mkdir_p(File.join(dir, File.dirname(name)))
    save("#{name}.pb.gz", build_profile(options: "default", **stats) { _1.time(%w[main work], milliseconds, **labels) })
  end
end
