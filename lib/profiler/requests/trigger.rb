# frozen_string_literal: true

module Profiler
  class Middleware
    # Lets a request ask for its own profile, with "X-Profile: SECRET" and perhaps
    # "X-Profile-Options: mode=cpu; interval=500".
    class Trigger
      # The rest could reach other requests, the disk or the app's system calls, or lift a bound on memory.
      ALLOWED = %i[mode interval max_depth gc timeline allocations heap native events].freeze
      MAX_OPTIONS_BYTES = 256
      MIN_ALLOCATION_INTERVAL = 100

      # With no secret, or an empty one, no request can ask.
      def initialize(secret, configured)
        @secret = secret.to_s.strip.bytes.freeze # A header's value arrives stripped.
        @max_depth = configured.fetch(:max_depth)
      end

      # Takes a time that depends on the guess alone.
      def asked?(env)
        guess = env["HTTP_X_PROFILE"] unless @secret.empty?
        return false unless guess.is_a?(String)

        difference = guess.bytesize ^ @secret.size
        guess.byteslice(0, 1024 + @secret.size).to_s.each_byte.with_index do |byte, index|
          difference |= byte ^ @secret.fetch(index % @secret.size)
        end
        difference.zero?
      end

      # The options that the request passed. If any is bad, yields why, as a header's value, and returns nil.
      def options(env)
        text = env["HTTP_X_PROFILE_OPTIONS"].to_s.b
        raise ArgumentError, "options must fit in #{MAX_OPTIONS_BYTES} bytes" if text.bytesize > MAX_OPTIONS_BYTES

        text.split(/[;,]/).map(&:strip).reject(&:empty?).to_h { |pair| option(pair) }
      rescue ArgumentError => e
        yield e.message.b.gsub(/[^ -~]/n, "?")
        nil
      end

      def inspect = "#<#{self.class}>"

      private

      def option(pair)
        key, sign, text = pair.partition("=")
        name = ALLOWED.find { |allowed| allowed.name == key.strip.tr("-", "_") }
        raise ArgumentError, "a request can set only #{ALLOWED.join(", ")}" unless name

        [name, bound(name, Options.fetch(name).parse(sign.empty? ? "true" : text))]
      end

      def bound(name, value)
        return [value, @max_depth].min if name == :max_depth
        return [value, MIN_ALLOCATION_INTERVAL].max if name == :allocations && value.is_a?(Integer)

        value
      end
    end
  end
end
