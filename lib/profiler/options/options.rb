# frozen_string_literal: true

require_relative "quantity"

module Profiler
  # The recording options. Keywords, command-line flags and PROFILER_* variables all come from TABLE.
  module Options
    # One option. `allowed` lists what it accepts, each matched with ===. An error describes that as `expected`,
    # or as `typed` where the value was text.
    class Option
      SWITCHES = { "true" => true, "yes" => true, "on" => true,
                   "false" => false, "no" => false, "off" => false }.freeze

      attr_reader :name, :default, :allowed, :summary

      def initialize(name, default, allowed, summary, expected: nil, typed: nil)
        @name = name
        @default = default
        @allowed = allowed
        @summary = summary
        @expected = expected
        @typed = typed
        freeze
      end

      def flag = "--#{name.to_s.tr("_", "-")}"
      def variable = "PROFILER_#{name.upcase}"

      # True when the bare flag, with no value, turns it on.
      def switch? = allowed.include?(true)

      def expected = @expected || allowed.map { |kind| describe(kind) }.join(" or ")

      # Returns the value, or raises ArgumentError that calls the option `as`.
      def check(value, as: name)
        return value if allowed.any? { |kind| accepts?(kind, value) }

        raise ArgumentError, "#{as} must be #{expected}, not #{value.inspect}"
      end

      # The value that the text of a flag or a variable stands for.
      def parse(text, as: name)
        value = convert(text)
        return value if allowed.any? { |kind| accepts?(kind, value) }

        raise ArgumentError, "#{as} must be #{@typed || expected}, not #{text.inspect}"
      end

      private

      def describe(kind) = kind.is_a?(Range) ? "an Integer from #{kind.min} to #{kind.max}" : kind.inspect

      def accepts?(pattern, value)
        (value.is_a?(Integer) || !pattern.is_a?(Range)) && pattern === value # rubocop:disable Style/CaseEquality
      end

      def convert(text)
        return text if name == :out
        return pairs(text) if name == :labels
        return Quantity.microseconds(text) if name == :interval
        return Quantity.bytes(text) if name == :max_memory

        choice(text)
      end

      def choice(text)
        word = text.scrub.strip.downcase.delete_prefix(":")
        allowed.find { |kind| kind.is_a?(Symbol) && kind.name == word } || number(word) || switch(word, text)
      end

      def number(word)
        return unless allowed.any?(Range) && word.match?(/\A\d[\d_]*\z/)

        value = word.to_i
        value unless value.zero? && switch?
      end

      def switch(word, text)
        return text unless switch?

        %w[0 1].include?(word) ? word == "1" : SWITCHES.fetch(word, text)
      end

      def pairs(text)
        entries = text.scrub.split(",").map { |entry| entry.partition("=") }
        return text if entries.any? { |_key, sign, _value| sign.empty? }

        entries.to_h { |key, _sign, value| [key.strip, value.strip] }
      end
    end

    no_labels = {} #: Hash[Symbol, String]
    DESTINATION = ->(out) { out.nil? || out.is_a?(String) || out.respond_to?(:to_path) || out.respond_to?(:write) }

    TABLE = [
      Option.new(:mode, :wall, %i[wall cpu], "wall records wall and CPU time; cpu only time on a CPU"),
      Option.new(:interval, 1000, [100..1_000_000], "time between samples, such as 500us or 1ms; a bare number is us",
                 expected: "an Integer from 100 to 1000000 (microseconds)",
                 typed: "from 100us to 1s, such as 1ms; a bare number is whole microseconds"),
      Option.new(:threads, :all, %i[all current], "current follows the calling fiber and what it starts"),
      Option.new(:max_depth, 4096, [1..65_536], "frames kept of a deeper stack, from the leaf"),
      Option.new(:gc, :separate, %i[separate inline], "inline puts GC under the stack that triggered it"),
      Option.new(:capture, :auto, %i[auto job signal], "where stacks are read"),
      Option.new(:ticks, :auto, %i[auto perf cpu monotonic], "the timer that drives sampling"),
      Option.new(:timeline, false, [true, false], "keep each sample's time"),
      Option.new(:allocations, false, [true, false, 1..1_000_000_000],
                 "sample allocations: at an adaptive rate, or one object in about N"),
      Option.new(:heap, false, [true, false], "report the sampled objects that are still alive"),
      Option.new(:native, false, [true, false, :kernel], "add C frames; kernel adds kernel frames too"),
      Option.new(:labels, no_labels.freeze, [Hash], "labels for every sample, as KEY=VALUE,KEY=VALUE",
                 expected: "a Hash (as text: KEY=VALUE,KEY=VALUE)"),
      Option.new(:max_memory, 64 << 20, [1024..(1 << 40)], "memory that samples may take, such as 64MiB or 1.5GB",
                 typed: "from 1KiB to 1TiB, such as 64MiB; a bare number is bytes"),
      Option.new(:out, nil, [DESTINATION], "where to write the profile", expected: "a path or an IO")
    ].to_h { |option| [option.name, option] }.freeze

    DEFAULTS = TABLE.transform_values(&:default).freeze

    class << self
      # Checks the given keywords and returns them with the defaults filled in. A trace file needs a timeline.
      def resolve(given)
        return DEFAULTS if given.empty?

        given.each { |name, value| fetch(name).check(value) }
        options = DEFAULTS.merge(given)
        out = options[:out]
        options[:timeline] = true if out && Formats.choose(nil, Destination.path(out)) == :trace
        options.freeze
      end

      # The options that PROFILER_* variables set. An empty variable counts as unset.
      def from_env(env = ENV)
        TABLE.select { |_, option| env[option.variable]&.scrub&.match?(/\S/) }
             .transform_values { |option| option.parse(env[option.variable], as: option.variable) }
      end

      def fetch(name)
        TABLE.fetch(name) do
          raise ArgumentError, "unknown option #{name.inspect}; the options are #{TABLE.keys.join(", ")}"
        end
      end
    end
  end
  private_constant :Options
end
