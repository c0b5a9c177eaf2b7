# frozen_string_literal: true

require_relative "helper"

# Real routers and a real tracer, each in a child so that this process loads none of them.
class EndpointsTest < IntegrationTest
  parallelize_me!

  APPS = <<~RUBY
    require "rack"
    require "rack/mock"
    require "grape"
    require "sinatra/base"
    def site = Sinatra.new { set(:host_authorization, permitted_hosts: []); get("/") { "" }; get("/users/:id") { "" } }
    class Api < Grape::API
      format :json
      prefix :api
      version "v1", using: :path
      resource(:orders) { get(":id") { 1 } }
    end
    def visit(app, *requests) = requests.each { Rack::MockRequest.new(app).request(*_1.split); sleep 0.002 }
  RUBY

  def setup = bundled!

  def test_mounted_sinatra_and_grape_apps_have_names_of_their_own
    newer_gems!
    assert_ruby(<<~RUBY)
      #{APPS}
      app = Rack::Builder.app do
        use Profiler::Middleware, fraction: 1
        { "/" => site, "/admin" => site, "/eu" => Api, "/us" => Api }.each { |path, mounted| map(path) { run mounted } }
      end
      visit app, "GET /", "GET /admin", "GET /admin/users/7", "GET /eu/api/v1/orders/7.json", "GET /us/api/v1/orders/8",
            "PUT /us/api/v1/orders/8", "GET /us/nothing"
    RUBY

    assert_equal ["GET /", "GET /admin/", "GET /admin/users/:id", "GET /eu/api/v1/orders/:id",
                  "GET /us/api/v1/orders/:id", "* /us/api/:version/orders/:id", "(unknown)"], endpoints
  end

  def test_a_mount_in_rails_never_holds_what_the_visitor_typed
    newer_gems!
    assert_ruby(<<~RUBY, env: { "SHOP_CONFIG" => "config.profiler.fraction = 1" })
      #{APPS}
      require "profiler/railtie"
      require #{SHOP.dump}
      mounted = site
      Rails.application.routes.draw { mount mounted => "/shops/:shop", as: :site; mount Api => "/" }
      visit Rails.application, "GET /shops/caf%C3%A9/users/7", "GET /api/v1/orders/7"
    RUBY

    assert_equal ["GET /shops/:shop/users/:id", "GET /api/v1/orders/:id"], endpoints
  end

  def test_a_root_span_names_a_request_that_nothing_else_does
    assert_ruby(<<~RUBY, env: { "OTEL_TRACES_EXPORTER" => "none" })
      require "profiler/opentelemetry"
      #{WORK}
      work :first, :second, :third, :fourth
      OpenTelemetry::SDK.configure
      tracer = OpenTelemetry.tracer_provider.tracer
      serve = ->(env = {}, &app) { Profiler::Middleware.new(proc { app.call; [200, {}, []] }, fraction: 1).call(env) }
      Profiler.run(out: "all.pb.gz") do
        tracer.in_span("HTTP") { |span| serve.call { first; span.name = "outside" } }
        serve.call { tracer.in_span("inside", kind: :server) { second } }
        serve.call({ "sinatra.route" => "GET /routed" }) { tracer.in_span("loses") { third } }
        serve.call { tracer.in_span("SELECT", kind: :client) { nil }; fourth }
      end
    RUBY
    all = Pprof.read(path("all.pb.gz"))
    names = ["outside", "inside", "GET /routed", "(unknown)"]

    assert_equal names, endpoints
    %w[first second third fourth].zip(names) do |method, endpoint|
      assert_operator all.total(:cpu, under: "Object##{method}", endpoint:), :>, 20 * MS, endpoint
    end
  end

  private

  def endpoints = internal(:ProfileName).list(path("tmp/profiles")).reverse.map(&:endpoint)
end
