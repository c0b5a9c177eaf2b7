# frozen_string_literal: true

require "rack"
require "profiler/files/profile_name"
require_relative "page_test_case"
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

  def test_a_long_list_has_pages
    ids = Array.new(201) { |second| save("a", second:, bytes: "").id }

    assert_equal [ids.drop(1).reverse, ids.first(1)], [listed("/"), listed("/?page=2")]
  end

  def test_a_folder_that_does_not_exist_yet_is_empty
    assert_match(/No profiles yet/, app.get("/").body)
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
    link, pipe, moved = Array.new(3) { save("secret") }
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
    PumaServer.run(dir:, env: { "SHOP_CONFIG" => config }) do |server|
      path = "/profiles/#{server.get("/work/pack")["x-profile-id"]}"
      600.times { server.get(path).code == "200" ? break : sleep(0.1) }
      visit(server.url(path))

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
      click "text=products#index"

      assert_equal ["products#index, 800 ms", "1000 ms"], [text("#title"), text("#total strong")]

      chromium.call("goBack")
      click "text=Open the 2 newest as one"

      assert_equal "2000 ms", text("#total strong")
    end
  end

  private

  def folder = File.join(dir, "profiles")

  def app(authorize: ->(_env) { true }, **options)
    Rack::MockRequest.new(Rack::Lint.new(Profiler::Browser.new(directory: folder, authorize:, **options)))
  end

  def save(endpoint, duration: 0.8, second: 0, bytes: Fixture.shop.to_pprof)
    names = Profiler.const_get(:ProfileName)
    name = names.new(time: Time.utc(2026, 3, 1, 10, 15) + second, endpoint:, duration:, id: names.new_id)
    FileUtils.mkdir_p(folder)
    File.binwrite(File.join(folder, name.to_s), bytes)
    name
  end

  def listed(path, env = {}) = app.get(path, env).body.scan(%r{href="/(\h{16})"}).flatten
end
