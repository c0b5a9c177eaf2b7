# frozen_string_literal: true

module Profiler
  # Paths, arguments, headers and messages may be any bytes, under any locale. A profile's text is always UTF-8.
  module UTF8
    # A new String of the same bytes, with U+FFFD for those that are not valid.
    def self.scrub(bytes) = String.new(bytes, encoding: Encoding::UTF_8).scrub!
  end
  private_constant :UTF8
end
