# frozen_string_literal: true

require_relative "../options/options"

module Profiler
  module Reporter
    # The views and filters of `profiler report`, as Profile's methods take them.
    module Keywords
      WORD = ->(value) { value.is_a?(String) || value.is_a?(Symbol) }
      PATTERN = ->(value) { WORD.call(value) || value.is_a?(Regexp) || value.is_a?(Integer) || value.is_a?(Module) }
      LABELS = ->(labels) { labels.is_a?(Hash) && labels.values.flatten.none?(Regexp) }
      # The flags are in the singular, and can be repeated.
      ALIASES = { thread: :threads, label: :labels }.freeze

      def self.option(name, expected, *allowed) = Options::Option.new(name, nil, allowed, expected:)
      def self.list(name, each, test) = option(name, "#{each}, or an Array of them", -> { [_1].flatten.all?(test) })

      TABLE = Options.table(
        option(:type, "a Symbol or a String", WORD),
        list(:by, "a Symbol or a String", WORD),
        option(:sort, ":self or :total", :self, :total, "self", "total"),
        option(:limit, "a number of rows, or 0 for all", 0..(2**31)),
        option(:labels, "a Hash of labels and their values, in which * is any text", LABELS),
        *%i[since until].map { |name| option(name, "a Time, or text such as 14:03 or 10m", Time, String) },
        option(:at, "a Time, a Range of them, or text such as 14:03", Time, String, Range),
        *%i[method source].map { |name| option(name, "a String or a Regexp", PATTERN) },
        *%i[threads focus ignore hide].map { |name| list(name, "a String or a Regexp", PATTERN) },
        *%i[tree interpreted events gvl idle app native].map { |name| option(name, "true or false", true, false) }
      )

      # Returns them as Query takes them, or raises ArgumentError. One that is nil or empty was not given.
      def self.check(given)
        options = given.to_h do |name, value|
          option = TABLE.fetch(ALIASES.fetch(name, name)) do
            raise ArgumentError, "unknown keyword #{name.inspect}; the keywords are #{TABLE.keys.join(", ")}"
          end
          [option.name, value.nil? ? nil : option.check(value, as: name)]
        end
        options.reject { |_name, value| value.nil? || ((value.is_a?(Array) || value.is_a?(Hash)) && value.empty?) }
      end
    end
  end
end
