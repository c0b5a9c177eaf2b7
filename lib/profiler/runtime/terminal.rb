# frozen_string_literal: true

require_relative "utf8"

module Profiler
  # Text on its way to a terminal.
  module Terminal
    # Control characters, and the marks that reorder or break a line.
    UNSAFE = /[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/

    class << self
      # Spells out whatever a terminal would act on, so that a name from a profile stays text.
      def safe(text)
        UTF8.scrub(text.to_s).gsub(UNSAFE) { |character| character.dump[1..-2].to_s }
      end

      # An error's message on one line, without the name of Ruby's C function that a system error has.
      def message(error) = safe(error.message.b.sub(/ @ \w+ - /, " - ").lines(chomp: true).join(" "))

      def colour?(io) = io.respond_to?(:tty?) && io.tty? && ENV.fetch("NO_COLOR", "").empty? && ENV["TERM"] != "dumb"
    end
  end
  private_constant :Terminal
end
