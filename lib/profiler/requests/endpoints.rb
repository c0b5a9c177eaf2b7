# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  class Middleware
    # Finds a request's endpoint, as the labels to set. Each is built once, and there are at most LIMIT of
    # them, since a route such as ":controller/:action" lets a visitor make up names.
    #
    # There is no lock: the worst that a race can do is build one twice.
    class Endpoints
      LIMIT = 5000
      MAX_BYTES = 200
      UNKNOWN = { endpoint: "(unknown)" }.freeze
      OTHER = { endpoint: "(other)" }.freeze

      def initialize
        @by_name = {}
        @by_controller = {}
      end

      # The one that the app chose.
      def named(env)
        name = env["profiler.endpoint"]
        intern(name.to_s) if name
      end

      # The one that a router chose. A Sinatra or Grape app can be mounted in Rails, and is then the more exact.
      def routed(env)
        verb, path = env["sinatra.route"]&.split(" ", 2) || grape_route(env)
        return intern("#{verb} #{UTF8.scrub(Mounts.prefix(env))}#{path}") if path

        parameters = env["action_dispatch.request.path_parameters"]
        action(parameters[:controller], parameters[:action]) if parameters
      end

      def action(controller, action)
        return unless controller && action

        @by_controller[controller]&.[](action) || begin
          labels = intern("#{controller}##{action}")
          (@by_controller[controller] ||= {})[action] = labels if @by_name.size < LIMIT && !labels.equal?(OTHER)
          labels
        end
      end

      private

      # The route that answers 405 has no verb and no version. It, and one with several, keeps its ":version".
      def grape_route(env)
        route = env["grape.routing_args"]&.[](:route_info) or return
        versions = Array(route.version)
        [route.request_method || "*", versions.one? ? route.origin.sub(":version") { versions.first } : route.origin]
      end

      def intern(name)
        @by_name.fetch(name) do
          next OTHER if @by_name.size >= LIMIT || name.bytesize > MAX_BYTES

          @by_name[name] = { endpoint: UTF8.scrub(name).freeze }.freeze
        end
      end
    end
  end
end
