# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # What a user typed for a label's value. Unless a value is spelled just so, spaces around it and letter case do not
    # count, and `*` stands for any text. The empty text matches the samples that lack the label.
    class LabelPattern
      attr_reader :text

      # `known` are the values that the label has.
      def initialize(typed, known)
        exact = UTF8.scrub(typed)
        @text = known.include?(exact) ? exact : exact.strip
        @regexp = glob unless text.empty? || (known.include?(text) && text != "*")
      end

      def match?(value) = @regexp&.then { |regexp| !value.empty? && regexp.match?(value) } || value == text

      private

      # Each part between two stars is taken where it first fits, so that matching never backtracks.
      def glob
        first, *middle, last = text.split("*", -1).map { |part| Regexp.escape(part) }
        /\A#{first}#{middle.map { |part| "(?>.*?#{part})" }.join}#{".*#{last}" if last}\z/mi
      end
    end
  end
end
