# frozen_string_literal: true

module Profiler
  module CLI
    # The recording options as flags, for the commands that record.
    class RecordingFlags
      def initialize
        @chosen = {}
      end

      # Defines a flag for each option.
      def define(parser, except: [])
        Options::TABLE.except(*except).each_value do |option|
          parser.on(*forms(option), *help(option)) do |text|
            @chosen[option.name] = usage { option.parse(text || "true", as: option.flag) }
          end
        end
      end

      # The flags that were given, over the PROFILER_* variables.
      def options
        given = usage { Options.from_env }.merge(@chosen)
        Options.for_output(given, given[:out])
      end

      # Reads `--allocations 100 --` as `--allocations=100 --`. Without the "--", that word starts the command.
      def attach_values(words)
        last = words.index("--") || 0
        joined = words.first(last).slice_when { |flag, word| !value_of?(flag, word) }.map { |pair| pair.join("=") }
        joined + words.drop(last)
      end

      def usage
        yield
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      private

      def forms(option)
        return ["-o", "#{option.flag} FILE"] if option.name == :out

        [option.switch? ? "#{option.flag}[=VALUE]" : "#{option.flag} VALUE"]
      end

      def help(option)
        return ["where to write the profile; its extension picks the format"] if option.name == :out

        choices = option.allowed.grep(Symbol)
        values = "#{choices.join(", ")}; " if choices.any? && !option.switch?
        default = "(#{values}default #{option.default})" unless option.switch? || option.name == :labels
        [option.summary, default].compact
      end

      def value_of?(flag, word)
        option = Options::TABLE.each_value.find { |each| each.switch? && each.flag == flag }
        !option&.parse(word).nil?
      rescue ArgumentError
        false
      end
    end
  end
end
