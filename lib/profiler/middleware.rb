# frozen_string_literal: true

require_relative "../profiler" unless defined?(Profiler::VERSION)
require_relative "requests/request_profiler"

module Profiler
  # Rack middleware that labels every request with its endpoint, and profiles chosen requests into a folder.
  #
  #   use Profiler::Middleware, directory: "tmp/profiles", profile_if: ->(env) { env["PATH_INFO"] == "/cart" }
  class Middleware
    # These reopen it, which would set off its autoload again if they came first.
    require_relative "requests/body"
    require_relative "requests/endpoints"
    require_relative "requests/mounts"
    require_relative "requests/queue_time"
    require_relative "requests/request"
    require_relative "requests/server_timing"
    require_relative "requests/trigger"

    SECRET = Options::Option.new(:secret, nil, [nil, String], expected: "a String", secret: true)
    SETTINGS = RequestProfiler::SETTINGS.merge(secret: SECRET).freeze
    private_constant :Body, :Endpoints, :Mounts, :QueueTime, :Request, :ServerTiming, :Trigger, :SECRET, :SETTINGS

    # Options come as keywords, or as a Hash from a builder that does not pass keywords on.
    def initialize(app, settings = nil, **keywords)
      options = settings ? settings.to_hash.merge(keywords) : keywords
      @app = app
      @profiler = RequestProfiler.new(options, SETTINGS)
      @trigger = Trigger.new(options[:secret], @profiler.options)
      @endpoints = Endpoints.new
      @profiler.log.guard("watch Sinatra and Grape") { Mounts.watch }
    end

    def call(env)
      request = Request.new(env, @profiler, @endpoints)
      request.start(env, @trigger)
      original = @app.call(env)
      response = request.respond(original)
    ensure
      request&.cancel(original) unless response
    end
  end
end
