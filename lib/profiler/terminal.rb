# frozen_string_literal: true

module Profiler
  # Text on its way to a terminal.
  module Terminal
    # Control characters, and the marks that reorder or break a line.
    UNSAFE = /[\u0000-\u001f\u007f-\u009f\u2028-\u202e\u2066-\u2069]/

    class << self
      # Spells out whatever a terminal would act on, so that a name from a profile stays text.
      def safe(text)
        text.to_s.dup.force_encoding(Encoding::UTF_8).scrub.gsub(UNSAFE) { |character| character.dump[1..-2].to_s }
      end

      def colour?(io) = io.respond_to?(:tty?) && io.tty? && ENV.fetch("NO_COLOR", "").empty? && ENV["TERM"] != "dumb"
    end
  end
  private_constant :Terminal
end
