# frozen_string_literal: true

require_relative "../errors"
require_relative "platform"

module Profiler
  # Loads the C extension. Where there cannot be one, stand-ins let an app that uses the gem run without it.
  module Extension
    UNBUILT = "profiler's extension is not built. Bundler builds none for a `path:` gem, so use `git:` with the " \
              "same path, or run `bin/setup && bundle exec rake compile` in #{File.dirname(__FILE__, 4)}".freeze

    OTHER_RACTOR = "only the main Ractor can record or read profiles"

    class << self
      # Why nothing can be recorded or read here, with the fix if there is one. Nil when the extension is loaded.
      def refusal = @refusal || (OTHER_RACTOR unless Sampler.main_ractor?)

      def load
        reason = Platform.refusal || try_to_require
        return unless reason

        @refusal = "this install of profiler cannot record or read profiles: #{reason}".freeze
        require_relative "stand_ins"
      end

      def check = refusal&.then { |message| raise UnsupportedError, message }

      private

      # An install that left the extension out has a Ruby file of its name, which raises the reason.
      def try_to_require
        require "profiler/profiler"
        nil
      rescue UnsupportedError => e
        e.message
      rescue LoadError => e
        raise LoadError, explain(e.message) if Platform.linux?

        "its extension does not load (#{e.message.lines.first.to_s.chomp}). " \
          "Run `brew install protobuf-c`, then `bundle pristine profiler`"
      end

      def explain(message)
        return "#{message}\n#{UNBUILT}" if message.end_with?("-- profiler/profiler")
        return message unless message.include?("libprotobuf-c")

        "#{message}\nprofiler needs protobuf-c where it runs, not only where it is built. " \
          "The package is libprotobuf-c1 on Debian and Ubuntu, and protobuf-c elsewhere."
      end
    end
  end
  private_constant :Extension
end
