# frozen_string_literal: true

require_relative "helper"
require_relative "../support/postgres"

# Each source of events, against the real library.
class EventSourcesTest < IntegrationTest
  BLOG = File.expand_path("../support/blog/app.rb", __dir__)
  REQUEST = <<~RUBY.freeze
    require #{BLOG.dump}
    response = Rack::MockRequest.new(Blog).get("/posts", "HTTP_X_PROFILE" => "open", "HTTP_X_REQUEST_START" => "t=\#{Time.now.to_f - 2}")
    puts response.status, response["server-timing"]
  RUBY
  SERVER = <<~'RUBY'
    require "socket"
    server = TCPServer.new("127.0.0.1", 0)
    Thread.new { loop { server.accept.then { |io| io.gets("\r\n\r\n"); io.write("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"); io.close } } }
    PORT = server.addr[1]
  RUBY

  def test_a_rails_request_on_sqlite
    newer_gems!
    assert_request("sqlite3:#{path("blog.db")}")
  end

  def test_a_rails_request_on_postgresql
    newer_gems!
    Postgres.run { |url| assert_request(url) }
  end

  def test_a_run_of_rails_beside_bootsnap_and_rack_mini_profiler
    newer_gems!
    write("app/greeter.rb".tap { Dir.mkdir(path("app")) }, "class Greeter; end")
    found = record(<<~RUBY, env: { "DATABASE_URL" => "sqlite3:#{path("blog.db")}" })
      require "bootsnap"
      Bootsnap.setup(cache_dir: "cache")
      require "logger"
      require "rails"
      require "rack-mini-profiler"
      Rack::MiniProfiler.config.storage_instance = Rack::MiniProfiler::MemoryStore.new
      #{REQUEST}
      Zeitwerk::Loader.new.tap { |loader| loader.push_dir("app") }.setup
      Greeter.new
    RUBY

    assert_equal [{ "posts#index" => 1 }, { "DigestJob" => 1 }],
                 [found.event_counts("request"), found.event_counts("job")]
    assert_equal [1, 1], found.event_counts("require").values_at("active_record/base.rb", "app/greeter.rb")
    assert_equal 1, found.event_counts("initializer")["active_record.initialize_database"]
    assert_operator found.total(:event_time, event: "initializer", initializer: "blog.slow"), :>=, 20 * MS
    assert_equal 30, found.event_counts("view")["posts/_post.html.erb"]
  end

  def test_http_beside_webmock_and_opentelemetry_in_either_order
    newer_gems!
    others = <<~RUBY
      require "webmock"
      require "opentelemetry/sdk"
      require "opentelemetry/instrumentation/net/http"
      WebMock.enable!
      WebMock.disable_net_connect!(allow_localhost: true)
      WebMock::API.stub_request(:get, "http://127.0.0.1:\#{PORT}/stub").to_return(body: "stub")
      SPANS = OpenTelemetry::SDK::Trace::Export::InMemorySpanExporter.new
      OpenTelemetry::SDK.configure do |config|
        config.logger = Logger.new(nil)
        config.add_span_processor(OpenTelemetry::SDK::Trace::Export::SimpleSpanProcessor.new(SPANS))
        config.use "OpenTelemetry::Instrumentation::Net::HTTP"
      end
    RUBY
    [others, "Profiler.start(events: true, out: 'out.pb.gz')\n"].permutation.each do |steps|
      result = assert_ruby(<<~RUBY)
        #{SERVER}#{steps.join}
        p %w[stub real].map { |page| Net::HTTP.get(URI("http://127.0.0.1:\#{PORT}/\#{page}")) }
        p SPANS.finished_spans.count { |span| span.name.include?("GET") }
      RUBY

      assert_equal %(["stub", "ok"]\n2\n), result.out
      assert_equal({ "GET 127.0.0.1" => 1 }, Pprof.read(path("out.pb.gz")).event_counts("http"))
    end
  end

  def test_http_and_redis_give_away_no_argument
    slow!
    found = in_background("redis-server", "--port", "0", "--unixsocket", path("redis"), "--save", "") do
      wait_for_file("redis")
      record(<<~RUBY)
        #{SERVER}
        abort "it was loaded" if defined?(Net::HTTP) || defined?(RedisClient) || defined?(ActiveSupport)
        require "net/http"
        require "redis-client"
        Net::HTTP.new("127.0.0.1", PORT).get("/hunter2?key=hunter2")
        redis = RedisClient.new(path: "redis")
        2.times { redis.call("set", "hunter2", 1) }
        redis.multi { |batch| batch.call("get", "hunter2") }
      RUBY
    end

    assert_equal({ "GET 127.0.0.1" => 1 }, found.event_counts("http"))
    assert_equal [2, 1], found.event_counts("redis").values_at("SET", "MULTI")
    assert_empty found.strings.grep(/hunter/)
  end

  def test_sequel_and_factories_in_rspec
    newer_gems!
    found = record(<<~RUBY)
      require "rspec/autorun"
      require "sequel"
      require "factory_bot"
      User = Struct.new(:name)
      FactoryBot.define { factory(:user) { name { "a" } } }
      RSpec.describe("A user") { it("is built") { FactoryBot.build_list(:user, 3); Sequel.sqlite["SELECT 'hunter2' AS a"].all } }
    RUBY

    assert_equal({ "A user is built" => 1 }, found.event_counts("test"))
    assert_equal 3, found.total(:event_count, event: "factory", factory: "build user", test: "A user is built")
    assert_equal 1, found.event_counts("sql")["SELECT ? AS a"]
  end

  def test_the_tests_of_parallel_workers
    slow!
    found = record(<<~'RUBY')
      require "active_support"
      require "active_support/test_case"
      require "minitest/autorun"
      class CartTest < ActiveSupport::TestCase
        parallelize(workers: 2, threshold: 0)
        6.times { |n| test("n#{n}") { assert Profiler.event(:work, Process.pid) { sleep 0.05 } } }
      end
    RUBY

    assert_equal Array.new(6) { |n| ["CartTest#test_n#{n}", 1] }.to_h, found.event_counts("test")
    assert_equal 1, found.total(:event_count, event: "work", test: "CartTest#test_n3")
  end

  def test_the_flag_chooses_kinds
    script = "Profiler.event(:a, 1) {}; Profiler.event(:b, 1) {}"

    assert_equal 1, record(script, "--events", "b,c").total(:event_count)
    assert_equal 2, record(script, "--events", "--quiet").total(:event_count) { _1.labels["event"] != "require" }
    refute_includes record(script, "--events=false").types, "event_count"
  end

  def test_the_queue_time_in_each_unit
    require "profiler/middleware"
    stamps = ["t=1700000000.5", "1700000000500", "t=1700000000500000", "1700000009", "t=1000000000", "soon", "\xFF",
              nil]
    times = stamps.map { |stamp| Profiler::Middleware.const_get(:QueueTime).of({ "HTTP_X_REQUEST_START" => stamp }, Time.at(1_700_000_001)) }

    assert_equal [500 * MS, 500 * MS, 500 * MS, 0, nil, nil, nil, nil], times
  end

  private

  def record(script, *flags, env: {})
    assert_success run_command(*PROFILER, "run", "-q", "-o", "run.pb.gz", *flags, "--", *RUBY,
                               write("script.rb", script), env:, deadline: 120)
    Pprof.read(path("run.pb.gz"))
  end

  def assert_request(url)
    assert_match(/\A200\n.*, sql;dur=[\d.]+, view;dur=/, assert_ruby(REQUEST, env: { "DATABASE_URL" => url }).out)
    found = Pprof.read(profiles.fetch(0))
    repeated = found.event_rows("sql").max_by { |row| row.amounts["event_count"] }

    assert_equal %(SELECT COUNT(*) FROM "comments" WHERE "comments"."post_id" = ?), repeated.labels["sql"]
    assert_equal [30, 30],
                 [repeated.amounts["event_count"], File.read(path("rails.log"), mode: "rb").scan("Comment Count").size]
    assert_equal ["posts/_post.html.erb", 2],
                 [repeated.labels["view"], repeated.frames.reverse.find { _1.file.end_with?(".erb") }.line]
    assert_equal [1, 1], [found.total(:event_count, sql_cache: "hit"), found.total(:event_count, sql_async: "true")]
    assert_equal({ "read miss" => 1, "write" => 1, "read hit" => 1 }, found.event_counts("cache"))
    assert_equal [{ "DigestJob" => 1 }, {}], [found.event_counts("enqueue"), found.event_counts("request")]
    assert_match(/ queries=34 queue_ns=\d{10,11}\b/, found.comments.first)
    assert_empty found.strings.grep(/hunter/)
  end
end
