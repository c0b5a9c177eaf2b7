# frozen_string_literal: true

module Profiler
  # Recording options as PROFILER_* variables, which is how they travel to another process.
  module OptionText
    class << self
      # The inverse of Options.from_env.
      def variables(options)
        options.to_h do |name, value|
          option = Options.fetch(name)
          [option.variable, text(option, option.check(value))]
        end
      end

      private

      def text(option, value)
        return value.empty? ? "false" : "#{value.join(",")}," if value.is_a?(Array) # The comma tells [:on] from true.
        return value.to_s unless value.is_a?(Hash)

        value.map do |key, label|
          if key.to_s.match?(/[,=]/) || label.to_s.include?(",")
            raise ArgumentError, "#{option.name} for another process cannot hold a comma, or \"=\" in a key"
          end

          "#{key}=#{label}"
        end.join(",")
      end
    end
  end
  private_constant :OptionText
end
