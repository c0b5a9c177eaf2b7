# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # What a user typed to pick out a name. Names such as `Array#[]` are full of a regexp's special characters, so
    # it matches both as plain text and, if it is a valid one, as a regexp.
    class Pattern
      attr_reader :text

      def initialize(text)
        @text = UTF8.scrub(text)
        @regexp = begin
          Regexp.new(@text)
        rescue RegexpError
          nil
        end
      end

      def match?(name) = name.include?(text) || @regexp&.match?(name) || false
      def site?(site) = match?(site.name) || match?(site.file)
    end
  end
end
