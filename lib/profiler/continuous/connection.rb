# frozen_string_literal: true

require_relative "../runtime/background"
require_relative "../runtime/clock"

module Profiler
  module Continuous
    # One HTTP connection, kept between uploads, since a TLS handshake holds the GVL. For one thread at a time.
    class Connection
      # `kind` tells failures apart for the log. A transient one is worth another attempt.
      Failure = Struct.new(:kind, :reason, :transient, :retry_after)

      TRANSIENT_STATUSES = [408, 429, 500, 502, 503, 504].freeze
      MAX_ANSWER = 4096
      PROXY_VARIABLES = %w[http_proxy HTTP_PROXY https_proxy HTTPS_PROXY no_proxy NO_PROXY].freeze

      # Under the 60 s after which most load balancers close an idle connection.
      KEEP_ALIVE = 50

      def initialize(settings, status)
        @settings = settings
        @status = status
        @http = nil
      end

      # These are gems that the app may pin, so they wait for the first upload unless the app itself asks.
      def preload
        require "net/http"
        require "openssl" if @settings.address.match?(/\Ahttps/i)
      end

      # Returns nil once the server has the profile, or else a Failure.
      def post(request)
        preload
        begin
          uri = URI(@settings.address)
          http = @http ||= within(@settings.timeout, Net::OpenTimeout, "connection") { connect(uri) }
          # Time to connect again if the server has hung up, to write, to wait and to read.
          within(4 * @settings.timeout, Net::ReadTimeout, "answer") { exchange(http, uri, request) }
        rescue StandardError => e
          close
          Failure.new(e.class, "#{e.message} (#{e.class})", transient?(e), nil)
        end
      end

      def close
        http = @http
        @http = nil
        http.finish if http&.started?
      rescue IOError, SystemCallError
        nil
      end

      private

      # Net::HTTP would bound a connect with Timeout, whose thread stays for good and would be in every profile.
      def within(seconds, error, what, &work)
        thread = Background.thread("request") do
          Thread.current.report_on_exception = false
          @status.timed { untraced(&work) }
        end
        (thread.join(seconds) or raise error, "no #{what} within #{seconds} s").value
      ensure
        thread&.kill
      end

      def exchange(http, uri, request)
        headers = { "User-Agent" => "profiler/#{VERSION}", "Accept-Encoding" => "identity",
                    **@settings.headers, "Content-Type" => request.type }
        post = Net::HTTP::Post.new(uri.path.to_s + request.path)
        headers.each { |name, value| post[name] = value }
        text = +""
        response = http.request(post, request.body) do |answer|
          close_early = read_into(text, answer)
          break answer.tap { close } if close_early
        end
        judge(response, text)
      end

      # Returns true if it gave up before the end, on an answer that is endless or trickles.
      def read_into(text, response)
        deadline = Clock.now + @settings.timeout
        response.read_body do |chunk|
          text << chunk.dup.force_encoding(Encoding::UTF_8)
          return true if text.bytesize > MAX_ANSWER || Clock.now > deadline
        end
        false
      rescue StandardError
        true # The status has arrived, and it alone says whether the profile was stored.
      end

      def judge(response, text)
        status = response.code.to_i
        return if status.between?(200, 299)

        reason = text.scrub[/"message"\s*:\s*"((?:[^"\\]|\\.)*)/, 1] || text.scrub
        Failure.new(status, "HTTP #{status} #{reason.strip.empty? ? response.message : reason}",
                    TRANSIENT_STATUSES.include?(status), response["Retry-After"]&.[](/\A\d+\z/)&.to_i)
      end

      # A server that was too slow to answer may have stored the profile, and would count it twice.
      def transient?(error)
        return false if [Net::ReadTimeout, Net::ProtoServerError, URI::Error].any? { |kind| error.is_a?(kind) }

        !error.message.match?(/certificate/i)
      end

      def connect(uri)
        proxy = proxy_for(uri)
        user, password = [proxy&.user, proxy&.password].map { |text| text && Settings.unescape(text) }
        http = Net::HTTP.new(uri.hostname.to_s, uri.port, proxy&.hostname, proxy&.port, user, password)
        http.open_timeout = nil # steep:ignore ArgumentTypeMismatch
        http.read_timeout = http.write_timeout = @settings.timeout
        http.keep_alive_timeout = KEEP_ALIVE
        if uri.scheme == "https"
          http.use_ssl = true
          http.verify_mode = OpenSSL::SSL::VERIFY_PEER
          http.ca_file = @settings.ca_file
        end
        http.start
      end

      # Net::HTTP's own look-up would take http_proxy for an https address too. URI's lacks three forms that curl and
      # Go take between them: a proxy with no scheme, and "*" or "*.example.com" in no_proxy.
      def proxy_for(uri)
        env = ENV.slice(*PROXY_VARIABLES).to_h do |name, value|
          text = value.scrub.strip
          next [name, text.gsub("*.", ".")] if name.casecmp?("no_proxy")

          [name, text.empty? || text.include?("://") ? text : "http://#{text}"]
        end
        exempt = (env["no_proxy"] || env["NO_PROXY"]).to_s.split(/[\s,]+/)
        uri.find_proxy(env) unless exempt.include?("*") # steep:ignore ArgumentTypeMismatch
      end

      # Or OpenTelemetry's Net::HTTP instrumentation would start a trace for every upload.
      def untraced(&)
        name = "OpenTelemetry::Common::Utilities"
        Object.const_defined?(name) ? Object.const_get(name).untraced(&) : yield
      end
    end
    private_constant :Connection
  end
end
