# frozen_string_literal: true

module Profiler
  # The recording options. Keywords, command-line flags and PROFILER_* variables all come from TABLE.
  module Options
    # It reopens this module, which would set off its autoload again if it came first.
    require_relative "option"

    def self.table(*options) = options.to_h { |option| [option.name, option] }.freeze

    no_labels = {} #: Hash[Symbol, String]
    DESTINATION = ->(out) { out.nil? || out.is_a?(String) || out.respond_to?(:to_path) || out.respond_to?(:write) }

    # A Scope raises ArgumentError for a key that is reserved or too long.
    LABELS = ->(labels) { labels.is_a?(Hash) && Scope.new(labels.transform_values { nil }) }

    TABLE = table(
      Option.new(:mode, :wall, %i[wall cpu], "wall records wall and CPU time; cpu only time on a CPU"),
      Option.new(:interval, 1000, [100..1_000_000], "time between samples, such as 500us or 1ms; a bare number is us",
                 expected: "an Integer from 100 to 1000000 (microseconds)",
                 typed: "from 100us to 1s, such as 1ms; a bare number is whole microseconds") do |text|
        Quantity.microseconds(text)
      end,
      Option.new(:threads, :all, %i[all current], "current follows the calling fiber and what it starts"),
      Option.new(:max_depth, 4096, [1..65_536], "frames kept of a deeper stack, from the leaf"),
      Option.new(:gc, :separate, %i[separate inline], "inline puts GC under the stack that triggered it"),
      Option.new(:capture, :auto, %i[auto job signal], "where stacks are read"),
      Option.new(:ticks, :auto, %i[auto perf cpu monotonic], "the timer that drives sampling"),
      Option.new(:timeline, false, [true, false], "keep each sample's time"),
      Option.new(:allocations, false, [true, false, 1..1_000_000_000],
                 "sample allocations: at an adaptive rate, or one object in about N"),
      Option.new(:heap, false, [true, false], "report the sampled objects that are still alive"),
      Option.new(:retainers, false, [true, false], "say what holds each of those objects, from a root"),
      Option.kinds(:events, "count and time queries, views and other events: all, or only these KIND,KIND"),
      Option.new(:native, false, [true, false, :kernel], "add C frames; kernel adds kernel frames too"),
      Option.pairs(:labels, no_labels.freeze, "labels for every sample, as KEY=VALUE,KEY=VALUE", test: LABELS),
      Option.new(:max_memory, 64 << 20, [1024..(1 << 40)], "memory that samples may take, such as 64MiB or 1.5GB",
                 typed: "from 1KiB to 1TiB, such as 64MiB; a bare number is bytes") { |text| Quantity.bytes(text) },
      Option.new(:out, nil, [DESTINATION], "where to write the profile", expected: "a path or an IO") { |text| text }
    )

    DEFAULTS = TABLE.transform_values(&:default).freeze

    # Those that change what a profile measures or what that costs. `mode:` and `interval:` have stats of their own.
    MEASURING = (TABLE.keys - %i[mode interval labels max_memory out]).freeze

    class << self
      # Checks the given keywords and returns them with the defaults filled in.
      def resolve(given)
        return DEFAULTS if given.empty?

        given.each { |name, value| fetch(name).check(value) }
        options = DEFAULTS.merge(given)
        options[:heap] = true if options[:retainers]
        for_output(options, given[:out]).freeze
      end

      # Adds what writing to `out` needs, which for a trace is a timeline.
      def for_output(options, out)
        out && FileFormat.choose(nil, Destination.path(out)) == :trace ? options.merge(timeline: true) : options
      end

      # For a caller that takes the options of its `own` table beside the recording options, but for `out:`. Returns
      # the values of its own, checked and with their defaults, and the recording options as they were given.
      def split(own, given)
        known = own.keys + TABLE.keys - [:out]
        given.each_key { |name| unknown(name, known) unless known.include?(name) }
        values = own.transform_values { |option| option.check(given.fetch(option.name, option.default)) }
        [values, given.except(*own.keys)]
      end

      # The options that PROFILER_* variables set. An empty variable counts as unset.
      def from_env(env = ENV, table = TABLE)
        table.select { |_, option| env[option.variable]&.scrub&.match?(/\S/) }
             .transform_values { |option| option.parse(env[option.variable], as: option.variable) }
      end

      # Those of MEASURING that are not at their defaults, as "allocations=1 events=sql,view", or else "default".
      def describe(options)
        return "default" if options.equal?(DEFAULTS)

        changed = MEASURING.reject { |name| options[name] == DEFAULTS[name] }
        changed.empty? ? "default" : changed.map { |name| "#{name}=#{Array(options[name]).join(",")}" }.join(" ")
      end

      def fetch(name) = TABLE.fetch(name) { unknown(name, TABLE.keys) }

      private

      def unknown(name, known)
        raise ArgumentError, "unknown option #{name.inspect}; the options are #{known.join(", ")}"
      end
    end
  end
  private_constant :Options
end
