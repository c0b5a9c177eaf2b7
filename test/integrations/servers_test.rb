# frozen_string_literal: true

require_relative "helper"
require_relative "../support/puma_server"

# The server is another process, so the load comes from outside it.
class ServersTest < IntegrationTest
  parallelize_me!
  slow!

  HIJACK_PATHS = %w[/full /partial /stream].freeze
  HIJACKS = <<~RUBY.freeze
    require "profiler"
    require "rack"
    #{WORK}
    work :answer
    use Profiler::Middleware, directory: "profiles", fraction: 1
    run(lambda do |env|
      path = env["profiler.endpoint"] = env["PATH_INFO"]
      send_to = ->(stream, head = "") { answer; stream.write(head + path); stream.close }
      ignored = Rack::BodyProxy.new([]) { nil }
      case path
      when "/partial" then [200, { "rack.hijack" => send_to, "content-length" => "8" }, ignored]
      when "/stream" then [200, { "content-length" => "7" }, send_to]
      else
        send_to.call(env["rack.hijack"].call, "HTTP/1.1 200 OK\\r\\ncontent-length: 5\\r\\n\\r\\n")
        [200, {}, ignored]
      end
    end)
  RUBY

  def test_rails_on_threads_gives_each_request_a_file_of_its_own
    FileUtils.mkdir_p(path("config/initializers"))
    write("config/initializers/profiler.rb", 'Rails.application.config.profiler.secret = "sesame"')
    responses = serve("config.profiler.slower_than = 0.seconds") do |server|
      at_once(server, %w[/work/pack /work/ship] * 2) +
        [server.get("/feed?cpu=17"), server.get("/work/crash"), server.get("/no/such/page"),
         server.get("/products/1", "X-Profile" => "sesame")]
    end
    names = internal(:ProfileName).list(path("tmp/profiles"))

    assert_equal responses.map { |response| response["x-profile-id"] }.sort, names.map(&:id).sort
    assert_equal({ "work#pack" => 10, "work#ship" => 10, "feed#show" => 1, "work#crash" => 1, "(unknown)" => 1,
                   "products#show" => 1 }, names.map(&:endpoint).tally)
    assert_equal(%w[200 500 404 200], responses.last(4).map(&:code))
    assert_equal "0\n1\n2\n", responses[-4].body
    assert_equal([responses.last], responses.select { |response| response["server-timing"] })
    %w[pack ship].each { |action| assert_only_of action, files_of("work##{action}") }
    assert_worked files_of("feed#show").first, "Catalog.compute"
  end

  def test_a_preloaded_cluster_dumps_as_one_file_split_by_endpoint
    config = "config.profiler.listen = true; config.profiler.profile_if = ->(env) { env['QUERY_STRING'] == 'keep' }"
    serve(config, workers: 2) do |server|
      under_load(server) { assert_success run_command(*PROFILER, "dump", server.pid.to_s, "1", "--out", "all.pb.gz") }
      profile = Pprof.read(path("all.pb.gz"))
      pids = profile.samples.map { |sample| sample.labels["pid"].to_i }
      4.times { server.get("/work/ship?keep") }

      assert_equal [server.pid, *server.worker_pids].sort, pids.uniq.sort
      assert_operator profile.total(:cpu, under: "WorkController#pack", endpoint: "work#pack"), :>, 0
      assert_equal profile.total(:wall, under: "WorkController#pack"),
                   profile.total(:wall, under: "WorkController#pack", endpoint: "work#pack")
      assert_empty profile.names.grep(/Profiler::Listener/)
      refute_match(/WARNING|profiler:/, server.log)
    end

    assert_equal 4, profiles("tmp/profiles").size
  end

  # Worker 0 traps SIGURG, and takes each one as an order to replace the other workers.
  def test_a_cluster_with_fork_worker_boots_once_and_is_sampled
    write("puma.rb", "fork_worker 0\n")
    rackup = write("config.ru", <<~RUBY)
      require "profiler"
      #{WORK}
      work :answer
      Profiler.start
      use Profiler::Middleware, directory: "profiles", fraction: 1
      run(->(_env) { answer; [200, {}, ["ok"]] })
    RUBY

    [true, false].each do |preload|
      FileUtils.rm_rf(path("profiles"))
      PumaServer.run(dir:, rackup:, ruby: RUBY, workers: 2, threads: 1, preload:) do |server|
        at_once(server, %w[/ /])

        assert_equal 2, server.worker_pids.size
        Process.kill(:URG, server.pid)
        eventually("the refork") { server.worker_pids.size == 3 }
      end

      assert_equal 10, profiles.size
      profiles.each { |file| assert_worked Pprof.read(file), "answer" }
    end
  end

  def test_sinatra_routes_are_endpoints
    rackup = write("config.ru", <<~RUBY)
      require "profiler"
      require "sinatra/base"
      use Profiler::Middleware, directory: "profiles", fraction: 1
      run Sinatra.new { get("/users/:id") { sleep(0.01) && params[:id] } }
    RUBY

    assert_equal "7", PumaServer.run(dir:, rackup:, ruby: RUBY) { |server| server.get("/users/7").body }
    assert_equal ["GET /users/:id"], internal(:ProfileName).list(path("profiles")).map(&:endpoint)
    assert_operator Pprof.read(profiles.first).total(:wall, endpoint: "GET /users/:id"), :>, 9 * MS
  end

  def test_hijacked_and_streamed_requests_leave_their_profiles
    rackup = write("config.ru", HIJACKS)
    bodies = PumaServer.run(dir:, rackup:, ruby: RUBY) { |server| HIJACK_PATHS.map { server.get(_1).body } }

    assert_hijacks bodies
  end

  def test_they_do_under_falcon_too
    newer_gems!
    rackup = write("config.ru", HIJACKS)
    result = assert_ruby(<<~RUBY)
      require "async/http/endpoint"
      require "falcon"
      require "net/http"
      app = Protocol::Rack::Adapter.new(Rack::Builder.parse_file(#{rackup.dump}))
      endpoint = Async::HTTP::Endpoint.parse("http://127.0.0.1:0")
      Sync do
        bound = endpoint.bound
        server = Falcon::Server.new(app, bound, protocol: endpoint.protocol, scheme: "http").run
        port = bound.sockets.first.local_address.ip_port
        bodies = Thread.new { #{HIJACK_PATHS}.map { Net::HTTP.new("127.0.0.1", port, nil).get(_1).body } }.value
        sleep 0.01 until Dir.glob("profiles/*").size == bodies.size
        puts bodies
        server.stop
      end
    RUBY

    assert_hijacks result.out.split
  end

  private

  def assert_hijacks(bodies)
    assert_equal HIJACK_PATHS, bodies
    assert_equal HIJACK_PATHS, internal(:ProfileName).list(path("profiles")).map(&:endpoint).sort
    profiles.each { |file| assert_worked Pprof.read(file), "answer" }
  end

  def serve(config, **options, &) = PumaServer.run(dir:, ruby: RUBY, env: { "SHOP_CONFIG" => config }, **options, &)

  def at_once(server, urls) = urls.map { |url| Thread.new { Array.new(5) { server.get(url) } } }.flat_map(&:value)

  def files_of(endpoint)
    names = internal(:ProfileName).list(path("tmp/profiles")).select { |name| name.endpoint == endpoint }
    names.map { |name| Pprof.read(path("tmp/profiles/#{name}")) }
  end

  def under_load(server)
    done = false
    clients = Array.new(4) { Thread.new { server.get("/work/pack") until done } }
    yield
  ensure
    done = true
    clients.each(&:join)
  end

  def assert_only_of(action, found)
    assert_equal ["WorkController##{action}"], found.flat_map(&:names).grep(/WorkController#(pack|ship)\z/).uniq
    assert_equal ["work##{action}"], found.flat_map(&:samples).filter_map { |sample| sample.labels["endpoint"] }.uniq
    found.each do |profile|
      assert_equal 1, profile.samples.filter_map { |sample| sample.labels["thread_id"] }.uniq.size
      assert_operator profile.total(:wall), :>=, 19 * MS
    end
  end
end
