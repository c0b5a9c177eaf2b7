# frozen_string_literal: true

require "socket"
require "tmpdir"

module Bench
  # The tests' Rails app on Puma in this process, and a client for it in another.
  module Shop
    THREADS = 4
    PAGES = %w[/products?wait=0&count=10 /products/7 /work/pack?cpu=0&wait=0].freeze
    REQUEST = "GET /products?count=10 HTTP/1.1\r\nHost: localhost\r\n\r\n"

    class << self
      def boot
        ENV.update("RAILS_ENV" => "production", "SHOP_WITHOUT_PROFILER" => "1")
        { "puma" => "~> 6.6", "railties" => "~> 7.2", "activejob" => "~> 7.2" }.each { |wanted| gem(*wanted) }
        require "puma"
        require "puma/server"
        Dir.mktmpdir { |folder| Dir.chdir(folder) { require_relative "../../test/support/shop/app" } }
      end

      # Calls the app's pages in turn, with no server.
      def browse(requests)
        require "rack/mock"
        session = Rack::MockRequest.new(Rails.application)
        PAGES.cycle.first(requests).each { |page| session.get(page).ok? or raise "#{page} failed" }
      end

      # Starts Puma, and returns a lambda that has each of its threads serve this many requests.
      def serve
        server = Puma::Server.new(Rails.application, nil, min_threads: THREADS, max_threads: THREADS,
                                                          max_fast_inline: Float::INFINITY)
        port = server.add_tcp_listener("127.0.0.1", 0).addr[1]
        client = IO.popen("-", "r+") || be_client(port)
        server.run
        lambda do |requests|
          client.puts(requests)
          client.gets or raise "the client failed"
        end
      end

      private

      def be_client(port)
        sockets = Array.new(THREADS) { TCPSocket.new("127.0.0.1", port) }
        while (count = $stdin.gets&.to_i)
          sockets.map { |socket| Thread.new { count.times { get(socket) } } }.each(&:join)
          $stdout.syswrite("\n")
        end
      ensure
        exit!
      end

      def get(socket)
        socket.write(REQUEST)
        head = socket.gets("\r\n\r\n")
        raise "the request failed: #{head}" unless head&.start_with?("HTTP/1.1 200")

        socket.read(head[/^content-length: (\d+)/i, 1].to_i)
      end
    end
  end
end
