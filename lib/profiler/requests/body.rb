# frozen_string_literal: true

module Profiler
  class Middleware
    # Stands in for a response body, or the callable of a partial hijack, to learn when the server is done with it.
    # Servers choose how to send a body by what it responds to, so this responds to just what the app's does, and to
    # `close`.
    class Body
      def initialize(body, request)
        @body = body
        @request = request
        @closed = false
      end

      def each(&) = streaming { @body.each(&) }

      # Falcon closes neither a streaming body nor the one beside a partial hijack.
      def call(stream)
        streaming { @body.call(stream) }
      ensure
        @request.finish
      end

      # Rack 3 has the body close itself here, and the caller need not.
      def to_ary
        parts = streaming { @body.to_ary }
        @request.finish if parts
        parts
      end

      def close
        return if @closed

        @closed = true
        streaming { @body.close } if @body.respond_to?(:close)
      ensure
        @request.finish
      end

      def respond_to?(name, include_all = false) # rubocop:disable Style/OptionalBooleanParameter
        case name.to_sym
        when :close then true
        when :each, :call, :to_ary, :to_path then @body.respond_to?(name, include_all)
        else super
        end
      end

      private

      def streaming(&) = @request.streaming(&)

      # With `to_str`, a caller could take the text and never close the body.
      def respond_to_missing?(name, _include_all) = name != :to_str && @body.respond_to?(name)

      def method_missing(name, ...)
        respond_to_missing?(name, false) ? @body.public_send(name, ...) : super
      end
    end
  end
end
