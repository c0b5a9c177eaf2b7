# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # What a user typed to pick out a name. Names such as `Array#[]` are full of a regexp's special characters, so
    # it matches both as plain text and, if it is a valid one, as a regexp.
    class Pattern
      # The pattern as typed, if the block finds something with it, and otherwise in any letter case.
      def self.fit(text) = new(text).then { |exact| yield(exact) ? exact : new(text, Regexp::IGNORECASE) }

      attr_reader :text

      def initialize(typed, flags = 0)
        @text = UTF8.scrub(typed.to_s)
        @regexps = [Regexp.escape(text), text].uniq.filter_map do |source|
          Regexp.new(source, flags)
        rescue RegexpError
          nil
        end
        @line = text[/:(\d+)\z/, 1]&.to_i
      end

      def match?(name) = @regexps.any? { |regexp| regexp.match?(name) }

      def thread?(labels)
        [labels["thread_id"].to_s, ThreadLabels.title(labels)].include?(text) || match?(labels["thread_name"].to_s)
      end

      # A block has no name of its own, so `order.rb:5` picks what starts there.
      def method?(code)
        match?(code.name) || match?(code.title) ||
          (code.start_line == @line && "/#{code.file}:#{@line}".end_with?("/#{text.delete_prefix("/")}"))
      end

      # A C method's file, `<cfunc>`, is never shown, so it matches only for one who names it.
      def code?(code) = method?(code) || ((code.kind != :c || text.include?("cfunc")) && match?(code.file))
    end
  end
end
