# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"
require_relative "../support/event_profiles"

# What a report opens with, and when it has nothing to say.
class FindingsTest < ProfilerTest
  include CommandLine
  include EventProfiles

  BATCHES = "ActiveRecord::Batches#in_batches@#{RECORD}/relation/batches.rb:260".freeze
  FIND_EACH = "ActiveRecord::Batches#find_each@#{RECORD}/relation/batches.rb:80".freeze
  PUMA = "Puma::Server#run@/gems/puma-6.6.1/lib/puma/server.rb:9"

  def test_the_report_opens_with_a_repeated_query
    path = save("dash.pb.gz", dash_profile)

    assert_includes text_of("report", path).split("\n\n")[1],
                    "150x #{ISSUES}  412 ms  /app/views/dash/_row.html.erb:4\n    In one request. Load them at once"
    assert_equal([["repeated_query", "/app/views/dash/_row.html.erb", 4, 150, 412 * MS]],
                 json_of("report", path)["findings"].map { _1.values_at("kind", "file", "line", "count", "total") })
  end

  def test_a_long_query_keeps_its_two_ends_and_is_whole_in_json
    sql = "SELECT * FROM issues WHERE #{"a = ? AND " * 40}id = ?"
    path = save("long.pb.gz", event_profile(queries: 20) { |rows| rows.query(sql, ROW, 20, 30, endpoint: "a#b") })

    assert_match(/^  20x SELECT \* FROM issues WHERE .{,60} \.\.\. .{,60}id = \?  30.0 ms/, text_of("report", path))
    assert_includes text_of("report", path), "a = ? AND ... AND a = ?"
    assert_equal "20x #{sql}", json_of("report", path)["findings"].fetch(0)["message"]
  end

  def test_a_slow_suite_opens_with_its_slowest_tests_and_files
    profile = event_profile do |rows|
      rows.time(INDEX, 10_000)
      7.times { |index| rows.event(:test, "CartTest#test_#{index}", INDEX, 1, 100 * (index + 1)) }
      rows.event(:require, "outer.rb", INDEX, 1, 4000)
      rows.event(:require, "inner.rb", INDEX, 1, 3000, event_within: "outer.rb")
      rows.event(:initializer, "quick", INDEX, 1, 900)
      rows.query(ISSUES, ROW, 20, 30, test: "CartTest#test_1")
    end
    tests, files, found, methods = text_of("report", save("suite.pb.gz", profile)).split("\n\n").drop(1)

    assert_equal %w[6 5 4 3 2], tests.scan(/CartTest#test_(\d)/).flatten
    assert_match(/\ASlowest files.* 3000 ms  30.0% +1  inner.rb\n +1000 ms  10.0% +1  outer.rb\z/m, files)
    assert_match(/\AFindings\n  20x /, found)
    assert_match(/\AMethods by self time/, methods)
  end

  def test_one_query_in_each_of_many_merged_requests_is_no_finding
    once = event_profile(queries: 1) { |rows| rows.query(ISSUES, ROW, 1, 1, endpoint: "dash#index") }
    merged = once.merge(*[once] * 24).then { |part| part.merge(*[part] * 19) }

    assert_equal [500, 500], Profiler.load(save("all.pb.gz", merged)).stats.values_at(:profiles, :queries)
    assert_empty findings(merged)
  end

  def test_other_endpoints_do_not_hide_one_that_repeats
    others = event_profile { |rows| rows.query(PROJECTS, INDEX, 1, 1, endpoint: "users#show") }
    merged = dash_profile.merge(*[others] * 40).merge(dash_profile)

    assert_match(/\AAbout 150 in each of 2 requests/, findings(merged).fetch(0)["advice"])
  end

  def test_a_recording_of_many_requests_is_judged_for_each
    served = lambda do |queries|
      kinds do |rows|
        rows.event(:request, "dash#index", [PUMA], 50, 900)
        rows.query(ISSUES, [PUMA, *ROW], queries, 80, endpoint: "dash#index")
        rows.query(PROJECTS, INDEX, 900, 80, thread_name: "poller")
      end
    end

    assert_empty served.call(100)
    assert_equal ["repeated_query"], served.call(1000)
  end

  def test_a_script_is_one_unit_of_work_and_a_server_is_not
    assert_equal(["repeated_query"], kinds { |rows| rows.query(ISSUES, ROW, 10, 1) })
    assert_empty(kinds { |rows| rows.query(ISSUES, ROW, 9, 1) })
    assert_empty(kinds { |rows| rows.query(ISSUES, [PUMA, *ROW], 500, 1) })
  end

  def test_a_launcher_that_only_loads_files_is_no_second_run
    launcher = event_profile { |rows| rows.event(:require, "bundler.rb", INDEX, 1, 5) }
    script = event_profile { |rows| rows.query(ISSUES, ROW, 12, 1) }

    assert_match(/\AIn one run/, findings(launcher.merge(script)).fetch(0)["advice"])
  end

  def test_each_test_is_judged_alone
    suite = event_profile do |rows|
      30.times do |number|
        rows.event(:test, "T#test_#{number}", INDEX, 1, 5)
        rows.query(ISSUES, ROW, number.zero? ? 12 : 2, 1, test: "T#test_#{number}")
        rows.query("INSERT INTO users (name) VALUES (?)", INDEX, 20, 1, test: "T#test_#{number}",
                                                                        factory: "create user")
      end
    end

    assert_equal(["12x #{ISSUES}"], findings(suite).map { |row| row["message"] })
  end

  def test_batches_are_no_finding_but_a_query_for_each_record_is
    assert_empty(kinds { |rows| rows.query(PROJECTS, [*INDEX, FIND_EACH, BATCHES], 50, 9) })
    assert_empty(kinds { |rows| rows.query(PROJECTS, [*INDEX, BATCHES, ROW.last], 50, 9) })
    assert_equal(["repeated_query"], kinds { |rows| rows.query(ISSUES, [*INDEX, FIND_EACH, BATCHES, ROW.last], 50, 9) })
  end

  def test_what_may_not_be_one_statement_is_no_finding
    ["BEGIN", "SAVEPOINT active_record_1", "SELECT", "(other)"].each do |name|
      assert_empty(kinds { |rows| rows.query(name, ROW, 50, 9) })
    end
  end

  def test_repeated_calls_that_cost_something
    assert_equal(["repeated_call"], kinds { |rows| rows.event(:http, "GET rates.test", ROW, 20, 300) })
    assert_empty(kinds { |rows| rows.event(:cache, "read hit", ROW, 20, 0.2) })
  end

  def test_a_slow_query_is_told_once
    assert_equal(["slow_query"], kinds { |rows| rows.query(PROJECTS, INDEX, 1, 100) })
    assert_empty(kinds { |rows| rows.query(PROJECTS, INDEX, 5, 400) })
    assert_equal(["repeated_query"], kinds { |rows| rows.query(PROJECTS, INDEX, 10, 4000) })
  end

  def test_waiting_for_the_gvl_names_the_holder_and_its_line
    profile = build_profile do |rows|
      rows.time(ROW, 300, endpoint: "dash#index")
      rows.time(["(waiting for GVL)"], 200, state: "gvl_wait", thread_name: "other", gvl_holder: "main",
                                            gvl_holder_endpoint: "dash#index")
    end

    assert_equal([["40% of the time waiting for the GVL, held most by dash#index", 4, 200 * MS]],
                 findings(profile).map { |row| row.values_at("message", "line", "total") })
  end

  def test_gc_and_waiting_for_a_cpu
    found = kinds do |rows|
      rows.time(INDEX, 100)
      rows.time(["(garbage collection)"], 90, state: "gc")
      rows.time([*INDEX, "(waiting for CPU)"], 80, state: "blocked")
    end

    assert_equal %w[gc cpu_wait], found
    assert_empty findings(shop_profile)
    assert_empty(kinds { |rows| rows.time(["(garbage collection)"], 9, state: "gc") })
  end

  def test_a_queue_is_judged_for_each_request
    long, short = [800, 20].map { |milliseconds| shop_profile(queue_ns: milliseconds * MS) }

    assert_equal(["800 ms in a queue before the request"], findings(long).map { |row| row["message"] })
    assert_empty findings(short.merge(*[short] * 9))
  end

  private

  def findings(profile) = json_of("report", save("app.pb.gz", profile))["findings"]
  def kinds(&) = findings(event_profile(&)).map { |row| row["kind"] }
end
