# frozen_string_literal: true

require_relative "quantity"

module Profiler
  module Options
    # One option. `allowed` lists what it accepts, each matched with ===. An error describes that as `expected`, or as
    # `typed` where the value was text. A block reads that text. An error never shows the value of a `secret` one.
    class Option
      SWITCHES = { "true" => true, "yes" => true, "on" => true,
                   "false" => false, "no" => false, "off" => false }.freeze
      KIND = /\A(?!-)[^\s,=]{1,128}\z/

      # The kinds that the middleware and continuous mode share. Each takes nil only if that is its default.
      class << self
        def text(name, secret: false)
          new(name, nil, [nil, String, Symbol, Integer], expected: "a String", secret:) { |text| text.scrub.strip }
        end

        def path(name, default = nil)
          test = ->(value) { value.is_a?(String) || value.respond_to?(:to_path) }
          kind(name, default, "a path", test) { |text| text.scrub.strip }
        end

        def responding(name, method, expected) = kind(name, nil, expected, ->(value) { value.respond_to?(method) })
        def logger = responding(:logger, :warn, "a logger, or any object with a warn method")

        # An ActiveSupport::Duration counts as Numeric too.
        def number(name, default, range, expected, **rest, &)
          kind(name, default, expected, ->(value) { value.is_a?(Numeric) && range.cover?(value) }, **rest, &)
        end

        def seconds(name, default)
          number(name, default, 1e-6..1e9, "a positive number of seconds",
                 typed: "a positive time, such as 500ms, 15s or 24h") { |text| Quantity.seconds(text) }
        end

        def bytes(name, default)
          new(name, default, [1..], expected: "a positive number of bytes",
                                    typed: "a positive size, such as 512k or 1.5GB") { |text| Quantity.bytes(text) }
        end

        def pairs(name, default = nil, summary = "", test: Hash, **rest)
          new(name, default, [*([nil] unless default), test], summary,
              expected: "a Hash (as text: KEY=VALUE,KEY=VALUE)", **rest) { |text| read_pairs(text) }
        end

        # A switch that also takes a list of words.
        def kinds(name, summary)
          test = ->(list) { list.is_a?(Array) && list.all?(KIND) }
          new(name, false, [true, false, test], summary,
              expected: "true, false or an Array of kinds, such as [:sql, :view]",
              typed: "true, false or a list of kinds, such as sql,view") { |text| read_kinds(text.scrub.strip) }
        end

        private

        def read_kinds(text)
          { "1" => true, "0" => false, **SWITCHES }.fetch(text.downcase) do
            text.split(",").map { |word| word.strip.delete_prefix(":").to_sym } unless text.empty?
          end
        end

        def kind(name, default, expected, test, **rest, &) = new(name, default, [default, test], expected:, **rest, &)

        def read_pairs(text)
          entries = text.scrub.split(",").map { |entry| entry.partition("=") }
          entries.to_h { |key, _, value| [key.strip, value.strip] } if entries.none? { |_, sign, _| sign.empty? }
        end
      end

      attr_reader :name, :default, :allowed, :summary

      def initialize(name, default, allowed, summary = "", expected: nil, typed: nil, secret: false, &reader)
        @name = name
        @default = default
        @allowed = allowed
        @summary = summary
        @expected = expected
        @typed = typed
        @secret = secret
        @reader = reader
        freeze
      end

      def flag = "--#{name.to_s.tr("_", "-")}"
      def variable = "PROFILER_#{name.upcase}"

      # True when the bare flag, with no value, turns it on.
      def switch? = allowed.include?(true)

      def expected = @expected || allowed.map { |kind| describe(kind) }.join(" or ")

      # Returns the value, or raises ArgumentError that calls the option `as`.
      def check(value, as: name) = accepts?(value) ? value : refuse(as, expected, value)

      # The value that the text of a flag or a variable stands for.
      def parse(text, as: name)
        reader = @reader
        value = reader ? reader.call(text) : choice(text)
        !value.nil? && accepts?(value) ? value : refuse(as, @typed || expected, text)
      end

      private

      def describe(kind) = kind.is_a?(Range) ? "an Integer from #{kind.min} to #{kind.max}" : kind.inspect

      def refuse(name, expected, given)
        raise ArgumentError, "#{name} must be #{expected}#{", not #{given.inspect}" unless @secret}"
      end

      def accepts?(value)
        allowed.any? { |kind| (value.is_a?(Integer) || !kind.is_a?(Range)) && kind === value } # rubocop:disable Style/CaseEquality
      end

      def choice(text)
        word = text.scrub.strip.downcase.delete_prefix(":")
        allowed.find { |kind| kind.is_a?(Symbol) && kind.name == word } || integer(word) || switch(word)
      end

      def integer(word)
        return unless allowed.any?(Range) && word.match?(/\A\d[\d_]*\z/)

        value = word.to_i
        value unless value.zero? && switch?
      end

      def switch(word)
        return unless switch?

        %w[0 1].include?(word) ? word == "1" : SWITCHES[word]
      end
    end
  end
end
