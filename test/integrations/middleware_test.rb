# frozen_string_literal: true

require_relative "middleware_case"

class MiddlewareTest < MiddlewareCase
  def test_a_chosen_request_leaves_one_file_that_its_header_names
    app = stack(profile_if: ->(env) { env["PATH_INFO"] == "/yes" }) { compute && ok }

    assert_nil get(app, "/no")[1]["x-profile-id"]
    status, headers, text = get(app, "/yes")

    assert_equal [200, "ok", %w[content-type x-profile-id]], [status, text, headers.keys]
    assert_worked profile_of(headers), "compute"
    assert_equal 1, profiles.size
  end

  def test_a_visitor_can_trigger_nothing_by_default
    [{}, { secret: nil }, { secret: "" }, { secret: " " }, { secret: "sesame" }].each do |options|
      app = stack(**options) { ok }

      ["", " ", "1", "sesam", "sesamesesame", "Sesame", "\xFF".b * 5000].each do |guess|
        assert_equal HEADERS, get(app, "/?profile=1", "HTTP_X_PROFILE" => guess)[1].to_h
      end
    end
    refute_path_exists path("profiles")
  end

  def test_the_secret_gets_a_profile_and_timings_after_the_apps_own
    app = stack(secret: "sesame\n", slower_than: 3600) do
      compute && [200, { (RACK3 ? "server-timing" : "Server-Timing") => "db;dur=1" }, ["ok"]]
    end
    headers = get(app, "/", "HTTP_X_PROFILE" => "sesame")[1]
    timings = headers["server-timing"].split(", ").to_h { |entry| entry.split(";dur=") }

    assert_equal %w[db cpu blocked gvl_wait gc], timings.keys
    assert_operator timings["cpu"].to_f, :>, 20
    assert_worked profile_of(headers), "compute"
    assert_equal "db;dur=1", get(app)[1]["server-timing"]
  end

  def test_a_request_passes_options_within_bounds
    app = stack(secret: "sesame", max_depth: 5) { compute && ok }
    headers = get(app, "/", "HTTP_X_PROFILE" => "sesame",
                            "HTTP_X_PROFILE_OPTIONS" => "mode=cpu; interval=500, max-depth=9000")[1]
    profile = profile_of(headers)

    assert_equal ["cpu", 500_000], [profile.default_type, profile.period]
    assert_equal(6, profile.samples.map { |sample| sample.frames.count { |frame| !frame.inlined } }.max)
  end

  def test_memory_options_reach_the_recording
    app = stack(fraction: 1, allocations: 10, heap: true) { (@kept = Array.new(20_000) { Object.new }) && ok }
    profile = profile_of(get(app)[1])

    %w[alloc_objects inuse_objects].each { |type| assert_in_delta 20_000, profile.total(type), 6000, type }
  end

  def test_bad_options_from_a_request_are_named_and_ignored
    app = stack(secret: "sesame") { ok }
    { "interval=1" => /interval must be/, "threads=all" => /can set only/, "out=x" => /can set only/,
      "mode=\xFF\r\n".b => /mode must be/, "a" * 300 => /256 bytes/ }.each do |text, complaint|
      headers = get(app, "/", "HTTP_X_PROFILE" => "sesame", "HTTP_X_PROFILE_OPTIONS" => text)[1]

      assert_match complaint, headers["x-profile-error"]
      assert_equal 1_000_000, profile_of(headers).period
    end
  end

  def test_a_fraction_is_chosen_without_moving_the_apps_random_numbers
    app = stack(fraction: 0.25, slower_than: 3600) { ok }
    srand(7)
    chosen = Array.new(400) { get(app)[1] }.count { |headers| headers["x-profile-id"] }

    assert_includes 40..160, chosen
    assert_equal Random.new(7).rand(1 << 60), rand(1 << 60)
    assert_empty profiles
  end

  def test_slower_than_alone_keeps_any_slow_request
    headers = get(stack(slower_than: 0.02) { sleep(0.03) && ok })[1]

    assert_operator profile_of(headers).total(:wall), :>=, 29 * MS
    assert_operator internal(:ProfileName).list(path("profiles")).first.duration, :>=, 0.03
  end

  def test_every_request_is_labelled_for_any_recording
    app = stack do |env|
      compute
      env["profiler.endpoint"] = :cart if env["PATH_INFO"] == "/cart"
      Profiler.label(endpoint: "own") if env["PATH_INFO"] == "/own"
      ok
    end
    recording = Profiler::Recording.start
    %w[/cart /own /raw/1].each { |url| get(app, url) }
    compute
    profile = Pprof.new(recording.stop.to_pprof)

    ["cart", "own", "(unknown)", nil].each do |endpoint|
      assert_includes (20 * MS)..(95 * MS), profile.total(:cpu, under: /compute/, endpoint:), endpoint.inspect
    end
  end

  def test_the_apps_own_endpoint_outlasts_the_routers_and_names_the_file
    app = stack(fraction: 1) { Profiler.label(endpoint: "graphql:Cart") && compute && ok }
    profile = profile_of(get(app, "/", "sinatra.route" => "POST /graphql")[1])

    assert_equal profile.total(:cpu, under: /compute/), profile.total(:cpu, under: /compute/, endpoint: "graphql:Cart")
    assert_equal ["graphql:Cart"], internal(:ProfileName).list(path("profiles")).map(&:endpoint)
  end

  def test_file_names_are_safe_whatever_the_endpoint
    app = stack(fraction: 1) { |env| env.store("profiler.endpoint", env["test.name"]) && ok }
    names = ["../../x", "a\0b\n", "\xFF".b, "é" * 90, "x" * 5000]
    names.each { |name| profile_of(get(app, "/", "test.name" => name)[1]) }

    assert_equal 5, Dir.children(path("profiles")).grep(/\A[\w.-]{1,220}\z/).size
  end

  def test_the_oldest_files_are_deleted
    app = stack(fraction: 1, max_files: 3) { sleep(0.002) && ok }
    ids = Array.new(6) { get(app)[1].tap { |headers| profile_of(headers) }["x-profile-id"] }

    assert eventually("three files") { profiles.map { |file| file[/\h{16}(?=\.pb)/] } == ids.last(3) }
  end

  def test_a_slow_request_outlives_those_that_ended_before_it
    running, gate = Array.new(2) { Queue.new }
    app = stack(fraction: 1, max_files: 2) do |env|
      (env["PATH_INFO"] != "/slow" || (running.push(1) && gate.pop)) && ok
    end
    slow = Thread.new { get(app, "/slow") }
    running.pop
    3.times { sleep(0.003) && get(app) }
    sleep 0.003
    gate << true
    id = slow.value[1]["x-profile-id"]
    drain

    assert_equal [2, 1], [profiles.size, profiles.grep(/#{id}/).size]
  end

  def test_faults_are_logged_once_and_fail_no_request
    write("profiles", "a file in the way")
    unwritable = stack(fraction: 1) { ok }
    picky = stack(profile_if: ->(_env) { raise "no\nway" }) { ok }

    5.times { assert_equal %w[ok ok], [get(unwritable)[2], get(picky)[2]] }
    drain

    assert_equal 2, @log.size, @log
    assert_match(/could not call profile_if: no way/, @log.min)
    assert_match(/could not write a profile: Not a directory.*#{dir}/, @log.max)
  end

  def test_bad_options_are_refused_at_once
    { { fraction: 2 } => /fraction must be a number from 0 to 1/, { slower_than: "1" } => /slower_than/,
      { profile_if: true } => /callable/, { interval: 1 } => /interval must be/, { max_files: 0 } => /max_files/,
      { secret: 1234 } => /secret must be a String/, { out: "x" } => /unknown option :out/,
      { labels: { state: 1 } } => /sets the label :state itself/,
      { secrets: "x" } => /unknown option :secrets.*secret,.*native/ }.each do |options, message|
      assert_match message, assert_raises(ArgumentError) { Profiler::Middleware.new(nil, options) }.message
    end
  end
end
