# frozen_string_literal: true

require_relative "series_labels"

module Profiler
  module Continuous
    # The options of Continuous.start, checked. No message from here shows a value that could be a credential.
    class Settings
      option = Options::Option

      # Each but the logger is also a variable: PROFILER_APPLICATION_NAME.
      TABLE = Options.table(
        option.text(:application_name), option.text(:server_address, secret: true),
        option.new(:api, :push, %i[push ingest]), option.pairs(:tags), option.text(:tenant_id),
        option.text(:basic_auth_username, secret: true), option.text(:basic_auth_password, secret: true),
        option.pairs(:http_headers, secret: true), option.path(:ca_file), option.seconds(:upload_every, 10),
        option.seconds(:timeout, 10), option.seconds(:exit_wait, 5),
        option.new(:max_queue, 60, [1..], expected: "a positive Integer"), option.path(:directory),
        option.bytes(:max_bytes, 256 << 20), option.seconds(:max_age, 86_400), option.logger
      )

      DEFAULT_ADDRESS = "http://localhost:4040"
      DEFAULT_INTERVAL = 10_000

      # URI is a gem that autostart must not load, and it refuses an "@" in a password.
      ADDRESS = %r{\A(?<scheme>https?://) (?:(?<user>[^/:]*)(?::(?<password>[^/]*))?@)?
                   (?<place>(?:[\w.-]+|\[[\h:.]+\]) (?::\d{1,5})? (?:/[\w.~%/@:+-]*)?)\z}ix
      TENANT = /\A(?!\.\.?\z)[\w!.*'()-]{1,150}\z/
      HEADER_NAME = /\A[\w!\#$%&'*+.^`|~-]+\z/

      # With retries, a longer window would begin more than the hour ago that Pyroscope allows.
      LONGEST_UPLOAD_EVERY = 1800

      # Leaves a series room for `endpoint` and `state`.
      MAX_TAGS = SeriesLabels::MAX_LABELS - SeriesLabels::FIXED.size - 2

      def self.from_env(env) = new(Options.from_env(env, Options::TABLE.merge(TABLE).except(:out, :logger)))

      # Decodes the %XX escapes of a URL's user or password.
      def self.unescape(text) = text.b.gsub(/%\h\h/) { |code| code[1, 2].to_s.hex.chr }.force_encoding(Encoding::UTF_8)

      # `address` holds no credentials: they are in `headers`. `secrets` is what must never be logged.
      attr_reader :address, :headers, :secrets, :tags, :recording, :directory, :ca_file

      def initialize(options)
        refuse "out has no meaning for continuous profiles: give directory" if options[:out]
        given = options.except(:out).reject { |name, value| TABLE.key?(name) && [nil, ""].include?(value) }
        @values, recording = Options.split(TABLE, given)
        @directory, @ca_file = @values.values_at(:directory, :ca_file).map { |path| path && File.expand_path(path) }
        @address = ""
        @headers = {}
        @secrets = []
        @tags = read_tags
        @recording = read_recording(recording)
        refuse "give server_address or directory, not both" if @directory && given.key?(:server_address)
        read_server unless @directory
      end

      def application_name = text(:application_name)
      def api = @values.fetch(:api)
      def upload_every = @values.fetch(:upload_every).to_f
      def timeout = @values.fetch(:timeout).to_f
      def exit_wait = @values.fetch(:exit_wait).to_f
      def max_queue = @values.fetch(:max_queue)
      def max_bytes = @values.fetch(:max_bytes)
      def max_age = @values.fetch(:max_age).to_f
      def logger = @values.fetch(:logger)
      def inspect = "#<#{self.class} #{directory || address}>"

      private

      def refuse(message) = raise(ArgumentError, message)
      def text(name) = @values.fetch(name)&.to_s

      def read_tags
        tags = @values.fetch(:tags).to_a.to_h do |key, value|
          [SeriesLabels.name_for(key.to_s), SeriesLabels.value(value.to_s)]
        end
        tags = tags.reject { |name, value| value.empty? || SeriesLabels::FIXED.include?(name) }
        tags.size > MAX_TAGS ? refuse("tags must have at most #{MAX_TAGS} entries, not #{tags.size}") : tags
      end

      def read_recording(options)
        resolved = Options.resolve({ interval: DEFAULT_INTERVAL, **options })
        directory ? resolved.merge(labels: tags.merge(resolved.fetch(:labels))) : resolved.merge(timeline: false)
      end

      def read_server
        refuse "application_name is required (PROFILER_APPLICATION_NAME)" if application_name.to_s.b.strip.empty?
        refuse "upload_every must be at most #{LONGEST_UPLOAD_EVERY} seconds" if upload_every > LONGEST_UPLOAD_EVERY
        refuse "ca_file cannot be read: #{ca_file}" if @ca_file && !File.readable?(@ca_file.to_s)
        read_address
        read_tenant
        read_headers
      end

      def read_address
        match = ADDRESS.match((text(:server_address) || DEFAULT_ADDRESS).scrub.strip)
        refuse "server_address must be an http or https URL with no query, such as #{DEFAULT_ADDRESS}" unless match

        @address = "#{match[:scheme]}#{match[:place]}".sub(%r{/+\z}, "")
        user, password = [match[:user], match[:password]].map { |part| part && Settings.unescape(part) }
        read_credentials(text(:basic_auth_username) || user, text(:basic_auth_password) || password)
      end

      def read_credentials(user, password)
        return unless user || password

        token = ["#{user&.b}:#{password&.b}"].pack("m0")
        @headers["Authorization"] = "Basic #{token}"
        keep_secret(token, password || user.to_s)
      end

      def read_tenant
        tenant = text(:tenant_id) or return
        refuse "tenant_id must be at most 150 letters, digits and !-_.*'()" unless TENANT.match?(tenant.b)

        @headers["X-Scope-OrgID"] = tenant
      end

      def read_headers
        @values.fetch(:http_headers)&.each do |key, value|
          name = key.to_s
          text = value.to_s.scrub.strip
          refuse "http_headers has a name that HTTP does not allow" unless HEADER_NAME.match?(name.b)
          refuse "the value of #{name} in http_headers has a control character" if text.match?(/[[:cntrl:]]/)

          @headers[name] = text
          keep_secret(text, text.split.last.to_s)
        end
      end

      # Blanking a value of a few characters, which is no secret, would only garble the messages.
      def keep_secret(*texts)
        @secrets.concat(texts.map { |text| SeriesLabels.value(text) }.select { |text| text.size > 2 })
      end
    end
    private_constant :Settings
  end
end
