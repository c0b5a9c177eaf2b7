# frozen_string_literal: true

require "rack"
require "profiler/files/profile_id"
require "profiler/files/profile_name"
require_relative "page_test_case"
require_relative "../support/profiles"
require_relative "../support/puma_server"

class BrowserTest < PageTestCase
  def test_serves_nothing_without_an_authoriser_that_agrees
    id = save("users#show").id
    [nil, ->(_env) { false }, ->(env) { env["HTTP_X_KEY"] }].product(["/", "/#{id}", "/#{id}.pb.gz", "/merged", "/x"])
                                                            .each do |authorize, path|
      response = app(authorize:).get(path)

      assert_equal 403, response.status
      refute_match(/users|#{id}/, response.body)
    end
    assert_equal 200, app(authorize: ->(env) { env["HTTP_X_KEY"] }).get("/", "HTTP_X_KEY" => "1").status
    assert_match(/authorize must respond to call/, assert_raises(ArgumentError) { app(authorize: true) }.message)
  end

  def test_lists_by_time_or_duration_and_by_endpoint
    ids = [["a#x", 0.3], ["b#x", 12.5], ["a#x", 0.1]].each_with_index.map do |(endpoint, duration), second|
      save(endpoint, duration:, second:).id
    end

    assert_match(/2026-03-01 10:15:01.*b#x.*12\.5 s/m, app.get("/").body)
    assert_equal ids.reverse, listed("/")
    assert_equal ids.values_at(1, 0, 2), listed("/?sort=slowest")
    assert_equal ids.values_at(2, 0), listed("/?endpoint=a%23x")
    assert_equal ids.reverse, listed("/", "QUERY_STRING" => "page=-9&sort=%&\xFF".b)
  end

  def test_lists_each_requests_queries_where_its_file_says
    save("a#x", bytes: Profiles.shop_profile(queries: 1681).to_pprof)
    save("b#x", second: 1, bytes: "damaged")

    assert_match(/Duration Queries .* b#x 800 ms pprof .* a#x 800 ms 1681 pprof/, words(app.get("/").body))
    refute_includes app.get("/?endpoint=b%23x").body, "Queries"
  end

  def test_a_long_list_has_pages
    ids = Array.new(201) { |second| save("a", second:, bytes: "").id }

    assert_equal [ids.drop(1).reverse, ids.first(1)], [listed("/"), listed("/?page=2")]
  end

  def test_a_folder_that_does_not_exist_yet_is_empty
    assert_match(/No profiles yet.*fraction.*does not exist yet/m, app.get("/").body)
    assert_equal 404, app.get("/merged").status
  end

  def test_an_endpoint_stays_text
    save(%(<script>"'&))

    assert_includes app.get("/").body, "&lt;script&gt;&quot;&#39;&amp;"
    refute_includes app.get("/", "QUERY_STRING" => "endpoint=<script>").body, "<script"
  end

  def test_downloads_the_file_and_answers_only_reads
    name = save("users#show")
    head = app.head("/#{name.id}")

    assert_equal File.binread(File.join(folder, name.to_s)), app.get("/#{name.id}.pb.gz").body.b
    assert_equal [200, ""], [head.status, head.body]
    assert_equal 405, app.delete("/#{name.id}").status
  end

  def test_serves_nothing_from_outside_its_folder
    link, pipe, moved = Array.new(3) { |index| save("secret", id: index.to_s * 16) }
    outside = File.join(dir, moved.to_s)
    File.rename(File.join(folder, moved.to_s), outside)
    File.unlink(File.join(folder, link.to_s), File.join(folder, pipe.to_s))
    File.symlink(outside, File.join(folder, link.to_s))
    File.mkfifo(File.join(folder, pipe.to_s))
    paths = ["../#{moved}", "%2e%2e%2f#{moved}", "../#{moved.id}", outside, "merged", link.id, pipe.id]

    paths.product(["", ".pb.gz"]) do |path, extension|
      assert_equal 404, app.get("/", "PATH_INFO" => "/#{path}#{extension}").status, path
    end
    assert_empty listed("/")
  end

  def test_source_lines_are_sent_only_when_asked_for
    profile = Fixture.build { |make| make.row([make.frame("test", File.expand_path(__FILE__), line: 1)], [1, 1]) }
    id = save("a", bytes: profile.to_pprof).id

    refute_includes names_in(app.get("/#{id}").body), "frozen_string_literal"
    assert_includes names_in(app(source: true).get("/#{id}").body), "frozen_string_literal"
  end

  def test_a_damaged_file_gets_its_reason
    response = app.get("/#{save("a", bytes: Fixture.shop.to_pprof[0, 40]).id}")

    assert_equal 500, response.status
    assert_match(/truncated/, response.body)
    refute_includes response.body, dir
    refute_includes app(directory: File.join(folder, Dir.children(folder).first)).get("/").body, dir
  end

  def test_a_merge_leaves_out_a_damaged_file_and_says_how_many_it_has
    2.times { save("a") }
    broken = save("a", bytes: Fixture.shop.to_pprof[0, 40])
    save("b")
    names = names_in(app.get("/merged?endpoint=a").body)
    merged = Profiler.load(StringIO.new(app.get("/merged.pb.gz?endpoint=a").body))

    assert_includes names, "2 of 3 merged, a"
    assert_includes names, "left out 1 file: cannot read #{broken}: it is truncated"
    refute_includes names, dir
    assert_equal 2 * Pprof.new(Fixture.shop.to_pprof).total(:wall), Pprof.new(merged.to_pprof).total(:wall)
  end

  def test_endpoints_have_counts_and_times_and_an_unknown_one_says_so
    [["a#x", 0.3], ["b#x", 0.5], ["a#x", 0.1], ["a#x", 2]].each { |endpoint, duration| save(endpoint, duration:) }

    assert_includes words(app.get("/").body), "a#x 3 300 ms 2000 ms 2400 ms b#x 1 500 ms 500 ms 500 ms"
    assert_match(/a#x 3 .*None of the folder's profiles/, words(app.get("/?endpoint=c").body))
  end

  def test_long_endpoints_stay_apart_and_are_marked
    long = %w[one two].map { |middle| "#{"admin/" * 30}#{middle}/#{"é" * 30}#show" }
    profile = Fixture.build { |make| make.row([make.frame("a", "a.rb")], [1, 1], endpoint: long.first) }
    first, = long.map { |endpoint| save(endpoint, bytes: profile.to_pprof) }

    assert_match(%r{2 endpoints.* admin/\S*…é+#show \h{8} 1 }, words(app.get("/").body.dup.force_encoding("UTF-8")))
    assert_equal [first.id], listed("/?#{URI.encode_www_form(endpoint: long.first)}")
    assert_includes names_in(app.get("/#{first.id}").body), "#{long.first}, 800 ms"
  end

  def test_waits_for_a_file_that_is_on_its_way
    id = new_id
    bytes = Fixture.shop.to_pprof
    writer = Thread.new { sleep(0.1) && save("a", id:, bytes:) }

    assert_equal 200, app.get("/#{id}.pb.gz").status
    writer.join
  end

  def test_a_missing_profile_gets_its_true_reason
    hour_old = format("00000001%08x", Time.now.to_i - 3600)
    discarded = Rack::MockRequest.new(profiled(slower_than: 60)).get("/work")["x-profile-id"]
    reasons = { discarded => "faster than slower_than", hour_old => "to make room", "0" * 16 => "No profile has" }

    reasons.map { |id, reason| [Thread.new { app.get("/#{id}") }, reason] }.each do |request, reason|
      assert_equal 404, request.value.status
      assert_includes request.value.body, reason
    end
  end

  def test_its_own_requests_leave_no_profile
    client = Rack::MockRequest.new(profiled(fraction: 1, max_files: 2))
    first = client.get("/work")["x-profile-id"]

    3.times { assert_nil client.get("/profiles/")["x-profile-id"] }
    last = client.get("/work")["x-profile-id"]

    assert_equal 200, client.get("/profiles/#{last}.pb.gz").status
    assert_equal [first, last].sort, listed("/").sort
  end

  def test_profiles_that_cannot_be_merged_get_their_reason
    save("a")
    save("a", bytes: Fixture.counts("a" => 1).to_pprof)

    assert_match(/measure different things/, app.get("/merged").body)
  end

  def test_opens_a_request_by_the_id_in_its_header
    config = <<~RUBY
      config.profiler.fraction = 1
      routes.append { mount Profiler::Browser.new(authorize: proc { true }), at: "/profiles" }
    RUBY
    PumaServer.run(dir:, workers: 2, env: { "SHOP_CONFIG" => config }) do |server|
      ids = Array.new(5) do
        server.get("/work/pack")["x-profile-id"].tap { assert_equal "200", server.get("/profiles/#{_1}.pb.gz").code }
      end
      visit(server.url("/profiles/#{ids.last}"))

      assert_match(/\Awork#pack, /, text("#title"))
      assert_includes section("By endpoint"), "work#pack"
    end
  end

  def test_mounted_in_rails_under_a_strict_policy
    2.times { |second| save("products#index", second:) }
    config = <<~RUBY
      config.content_security_policy { |policy| policy.default_src :none }
      routes.append { mount Profiler::Browser.new(directory: "profiles", authorize: proc { true }), at: "/admin/profiles" }
    RUBY
    PumaServer.run(dir:, env: { "SHOP_CONFIG" => config }) do |server|
      visit(server.url("/admin/profiles"), ready: "table")
      chromium.call("setViewportSize", { width: 360, height: 700 })
      widest = script("document.documentElement.scrollWidth")
      chromium.call("setViewportSize", { width: 1400, height: 900 })

      assert_equal 360, widest
      click "#profiles >> text=products#index"

      assert_equal ["products#index, 800 ms", "1000 ms"], [text("#title"), text("#total strong")]

      assert_match(%r{/admin/profiles/\h{16}\.pb\.gz\z}, all("#links a", "it.href").last)
      chromium.call("click", "text=← Profiles")
      click "text=Open all 2 as one"

      assert_equal "2000 ms", text("#total strong")
    end
  end

  private

  def folder = File.join(dir, "profiles")

  def app(authorize: ->(_env) { true }, **options)
    Rack::MockRequest.new(Rack::Lint.new(Profiler::Browser.new(directory: folder, authorize:, **options)))
  end

  # An app with a Browser at /profiles, under the middleware.
  def profiled(**options)
    browser = Profiler::Browser.new(directory: folder, authorize: proc { true })
    apps = Rack::URLMap.new("/profiles" => browser, "/" => proc { [200, {}, ["ok"]] })
    Profiler::Middleware.new(apps, directory: folder, **options)
  end

  def save(endpoint, duration: 0.8, second: 0, id: new_id, bytes: Fixture.shop.to_pprof)
    names = Profiler.const_get(:ProfileName)
    name = names.new(time: Time.utc(2026, 3, 1, 10, 15) + second, endpoint:, duration:, id:)
    FileUtils.mkdir_p(folder)
    File.binwrite(partial = File.join(folder, ".partial"), bytes)
    File.rename(partial, File.join(folder, name.to_s))
    name
  end

  def new_id(kept: true) = Profiler.const_get(:ProfileId).generate(kept:)
  def words(html) = html[/<body>.*/m].gsub(/<[^>]*>/, " ").split.join(" ")
  def listed(path, env = {}) = app.get(path, env).body.scan(%r{href="/(\h{16})"}).flatten
end
