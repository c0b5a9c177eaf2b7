# frozen_string_literal: true

require_relative "series_labels"

module Profiler
  module Continuous
    # The options of Continuous.start, checked. No message from here shows a value that could be a credential.
    class Settings
      # Name => its kind and its default. Each but the logger is also a variable: PROFILER_APPLICATION_NAME.
      TABLE = {
        application_name: [:text, nil], server_address: [:text, nil], api: %i[api push], tags: [:pairs, nil],
        tenant_id: [:text, nil], basic_auth_username: [:text, nil], basic_auth_password: [:text, nil],
        http_headers: [:pairs, nil], ca_file: [:path, nil], upload_every: [:seconds, 10], timeout: [:seconds, 10],
        exit_wait: [:seconds, 5], max_queue: [:count, 60], directory: [:path, nil], max_bytes: [:bytes, 256 << 20],
        max_age: [:seconds, 86_400], logger: [:logger, nil]
      }.freeze

      # Kind => what it is called, and its test.
      KINDS = {
        text: ["a String", ->(value) { value.is_a?(String) || value.is_a?(Symbol) || value.is_a?(Integer) }],
        api: [":push or :ingest", ->(value) { %i[push ingest].include?(value) }],
        pairs: ["a Hash (as text: KEY=VALUE,KEY=VALUE)", ->(value) { value.is_a?(Hash) }],
        path: ["a path", ->(value) { value.is_a?(String) || value.respond_to?(:to_path) }],
        seconds: ["a positive number of seconds", ->(value) { value.is_a?(Numeric) && (1e-6..1e9).cover?(value) }],
        count: ["a positive Integer", ->(value) { value.is_a?(Integer) && value.positive? }],
        bytes: ["a positive number of bytes", ->(value) { value.is_a?(Integer) && value.positive? }],
        logger: ["an object with a warn method", ->(value) { value.respond_to?(:warn) }]
      }.freeze

      DEFAULT_ADDRESS = "http://localhost:4040"
      DEFAULT_INTERVAL = 10_000
      ADDRESS = %r{\A(?<scheme>https?://) (?:(?<user>[^/:]*)(?::(?<password>[^/]*))?@)?
                   (?<place>(?:[\w.-]+|\[[\h:.]+\]) (?::\d{1,5})? (?:/[\w.~%/@:+-]*)?)\z}ix
      TENANT = /\A(?!\.\.?\z)[\w!.*'()-]{1,150}\z/
      HEADER_NAME = /\A[\w!\#$%&'*+.^`|~-]+\z/

      # With retries, a longer window would begin more than the hour ago that Pyroscope allows.
      LONGEST_UPLOAD_EVERY = 1800

      # Leaves a series room for `endpoint` and `state`.
      MAX_TAGS = SeriesLabels::MAX_LABELS - SeriesLabels::FIXED.size - 2

      class << self
        def from_env(env)
          own = TABLE.except(:logger).filter_map do |name, (kind, _)|
            variable = "PROFILER_#{name.upcase}"
            text = env[variable].to_s.scrub.strip
            [name, check(name, parse(kind, text), as: variable)] unless text.empty?
          end
          new(Options.from_env(env).except(:out).merge(own.to_h))
        end

        def check(name, value, as: name)
          expected, test = KINDS.fetch(TABLE.fetch(name).first)
          test.call(value) ? value : raise(ArgumentError, "#{as} must be #{expected}")
        end

        def unescape(text) = text.b.gsub(/%\h\h/) { |code| code[1, 2].to_s.hex.chr }.force_encoding(Encoding::UTF_8)

        private

        def parse(kind, text)
          case kind
          when :api then text.downcase.delete_prefix(":").to_sym
          when :pairs then Options.fetch(:labels).parse(text)
          when :bytes then Options.fetch(:max_memory).parse(text)
          when :seconds then Float(text.delete_suffix("s"))
          when :count then Integer(text, 10)
          else text
          end
        rescue ArgumentError
          nil # `check` says what was expected, and does not repeat the text.
        end
      end

      # `address` holds no credentials: they are in `headers`. `secrets` is what must never be logged.
      attr_reader :address, :headers, :secrets, :tags, :recording, :directory, :ca_file

      def initialize(options)
        given = options.slice(*TABLE.keys).reject { |_, value| value.nil? || value == "" }
        given.each { |name, value| Settings.check(name, value) }
        @values = TABLE.transform_values(&:last).merge(given)
        @directory, @ca_file = @values.values_at(:directory, :ca_file).map { |path| path && File.expand_path(path) }
        @address = ""
        @headers = {}
        @secrets = []
        @tags = read_tags
        @recording = read_recording(options.except(*TABLE.keys))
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
        refuse "out has no meaning for continuous profiles: give directory" if options[:out]
        unknown = options.keys - Options::TABLE.keys
        refuse "unknown option #{unknown.first.inspect}; the options are #{option_names.join(", ")}" if unknown.any?

        resolved = Options.resolve({ interval: DEFAULT_INTERVAL, **options })
        directory ? resolved.merge(labels: tags.merge(resolved.fetch(:labels))) : resolved.merge(timeline: false)
      end

      def option_names = TABLE.keys + Options::TABLE.keys - [:out]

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
