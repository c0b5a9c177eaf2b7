# frozen_string_literal: true

require_relative "helper"
require "rack"
require "rack/lint"
require "rack/mock"
require "stringio"
require "support/work"

# For tests of the middleware in this process. They run on the bundle's Rack, and again on Rack 2 from rack2_test.rb.
class MiddlewareCase < IntegrationTest
  RACK3 = Rack.release >= "3"
  HEADERS = { "content-type" => "text/plain" }.freeze

  class Stream
    attr_reader :closes, :made

    def initialize = @closes = @made = 0
    def close = @closes += 1

    def each
      5.times do |index|
        Work.spin(0.01)
        @made += 1
        yield index.to_s
      end
    end
  end

  def setup = @log = Lines.new

  def before_teardown
    drain
    super
  end

  private

  def ok = [200, HEADERS.dup, ["ok"]]
  def compute = Work.spin(0.05) || true
  def env_for(url, extra = {}) = Rack::MockRequest.env_for(url, extra)
  def drain = @ours&.each { |app| app.instance_variable_get(:@profiler).instance_variable_get(:@queue).drain(60) }

  def stack(lint: true, **options, &app)
    middleware = Profiler::Middleware.new(lint ? Rack::Lint.new(app) : app,
                                          directory: path("profiles"), logger: @log, **options)
    (@ours ||= []) << middleware
    lint ? Rack::Lint.new(middleware) : middleware
  end

  def get(app, url = "/", extra = {})
    status, headers, body = app.call(env_for(url, extra))
    text = +""
    body.each { |chunk| text << chunk }
    body.close
    [status, headers.to_h.transform_keys(&:downcase), text]
  end

  def profile_of(headers)
    Pprof.read(eventually("the profile") { profiles.find { |file| file.include?(headers.fetch("x-profile-id")) } })
  end
end
