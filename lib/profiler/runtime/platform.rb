# frozen_string_literal: true

module Profiler
  # The systems that the extension is written for. extconf.rb loads this too.
  module Platform
    class << self
      def linux? = RUBY_PLATFORM.include?("linux")
      def macos? = RUBY_PLATFORM.include?("darwin")

      # Why the extension cannot be built here, or nil.
      def refusal
        return "it needs CRuby, and this is #{RUBY_ENGINE}" unless RUBY_ENGINE == "ruby"
        return if (linux? || macos?) && RUBY_PLATFORM.match?(/\A(x86_64|aarch64|arm64|universal)\b/)

        "it needs Linux or macOS on x86-64 or arm64, and this is #{RUBY_PLATFORM}"
      end
    end
  end
  private_constant :Platform
end
