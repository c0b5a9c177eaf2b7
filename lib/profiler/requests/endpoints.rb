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

      # The one that Rails or Sinatra chose. A Sinatra app can be mounted in Rails, and is then the more exact.
      def routed(env)
        route = env["sinatra.route"]
        return intern(route) if route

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

      def intern(name)
        @by_name.fetch(name) do
          next OTHER if @by_name.size >= LIMIT || name.bytesize > MAX_BYTES

          @by_name[name] = { endpoint: UTF8.scrub(name).freeze }.freeze
        end
      end
    end
  end
end
