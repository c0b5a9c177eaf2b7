# frozen_string_literal: true

require "socket"

module Profiler
  module CLI
    # Just enough HTTP to show a Browser to this machine's user, since Ruby comes with no server. Every user here can
    # reach the port, so the app is mounted at a path that cannot be guessed.
    class LocalServer
      HOST = "127.0.0.1"
      MAX_HEAD = 64 << 10
      REQUEST = %r{\A(?<verb>[A-Z]+) (?<mount>/[^/? ]*)(?<path>[^? ]*)(?:\?(?<query>\S*))? HTTP/1\.[01]\r\n}n

      # `port` 0 is any free one. The options are the Browser's.
      def initialize(port, **options)
        mount = @mount = "/#{Random.urandom(16).unpack1("H*")}"
        authorize = ->(env) { env["SCRIPT_NAME"] == mount } # : untyped
        @app = Browser.new(authorize:, **options)
        @socket = Addrinfo.tcp(HOST, port).listen(Socket::SOMAXCONN)
      end

      def port = @socket.local_address.ip_port
      def url = "http://#{HOST}:#{port}#{@mount}/"

      # Until it is interrupted. A browser opens connections that it never uses, so each has a thread.
      def run
        loop { Thread.new(@socket.accept.first) { |client| serve(client) } }
      ensure
        @socket.close
      end

      private

      def serve(client)
        status, headers, body = answer(client.gets("\r\n\r\n", MAX_HEAD).to_s)
        lines = headers.merge("connection" => "close").map { |name, value| "#{name}: #{value}\r\n" }
        client.write("HTTP/1.1 #{status} \r\n", *lines, "\r\n", *body)
      rescue SystemCallError, IOError
        nil # The browser has moved on.
      ensure
        client.close
      end

      def answer(head)
        request = REQUEST.match(head.b) or return [400, { "content-length" => "0" }, [""]]

        @app.call({ "REQUEST_METHOD" => request[:verb], "SCRIPT_NAME" => request[:mount],
                    "PATH_INFO" => request[:path], "QUERY_STRING" => request[:query] })
      end
    end
  end
end
