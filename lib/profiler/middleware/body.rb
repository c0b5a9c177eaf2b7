# frozen_string_literal: true

module Profiler
  class Middleware
    # Stands in for a response body, to learn when the server is done with it. Servers choose how to send a
    # body by what it responds to, so this responds to just what the app's body does, and to `close`.
    class Body
      def initialize(body, request)
        @body = body
        @request = request
        @closed = false
      end

      def each(&) = @request.stream { @body.each(&) }
      def call(stream) = @request.stream { @body.call(stream) }

      # Rack 3 has the body close itself here, and the caller need not.
      def to_ary
        @request.stream { @body.to_ary }.tap { |parts| @request.finish if parts }
      end

      def close
        return if @closed

        @closed = true
        @request.stream { @body.close } if @body.respond_to?(:close)
      ensure
        @request.finish
      end

      def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
        case name.to_sym
        when :each, :call, :to_ary then @body.respond_to?(name, include_all)
        else super
        end
      end

      private

      # With `to_str`, a caller could take the text and never close the body.
      def respond_to_missing?(name, _include_all) = name != :to_str && @body.respond_to?(name)

      def method_missing(name, ...)
        respond_to_missing?(name, false) ? @body.public_send(name, ...) : super
      end
    end
  end
end
