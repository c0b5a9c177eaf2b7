# frozen_string_literal: true

require_relative "../runtime/wrap"

module Profiler
  class Middleware
    # Notes where a Sinatra or Grape app is mounted. Its route leaves that out, and Rack::URLMap has put SCRIPT_NAME
    # back by the time of the response.
    module Mounts
      ENV_KEY = "profiler.mount"
      APPS = { Sinatra: :Base, Grape: :Endpoint }.freeze

      # Both frameworks handle each request in this method.
      module Hook
        def call!(env)
          env[ENV_KEY] = env["SCRIPT_NAME"] if env.key?(Request::ENV_KEY)
          unprofiled_call!(env)
        end
      end

      class << self
        def watch
          APPS.each do |framework, name|
            owner = Object.const_get(framework) if Object.const_defined?(framework)
            Wrap.install(owner.const_get(name), Hook) if owner&.const_defined?(name, false)
          end
        end

        # Rails can mount an app at "/shops/:id", and SCRIPT_NAME then has what the visitor typed.
        def prefix(env)
          path = env.fetch(ENV_KEY) { watch && env["SCRIPT_NAME"] }.to_s.chomp("/") # The framework was loaded late.
          parameters = env["action_dispatch.request.path_parameters"]
          return path if parameters.nil? || parameters.empty?

          path.b.gsub(%r{[^/]+}) { |segment| parameters.key(unescape(segment))&.inspect || segment }
        end

        private

        def unescape(segment) = UTF8.scrub(::Rack::Utils.unescape_path(segment))
      end
    end
  end
end
