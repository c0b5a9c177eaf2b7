# frozen_string_literal: true

require "json"

module Profiler
  module Formats
    module Readers
      # JSON within a budget. The parser cannot be stopped halfway, so the text is sized up first.
      module PlainJSON
        # Converting digits takes more than linear time. A number twice this long covers a whole block.
        BLOCK = 1 << 15

        class << self
          def parse(text, budget)
            bytes = text.b
            objects = bytes.count("[") + (bytes.count("{") * 2) + (bytes.count('"') / 2)
            budget.spend((bytes.count(",") * Budget::VALUE) + (objects * Budget::OBJECT))
            raise FormatError, "it has a number of over 32,000 digits" if long_number?(bytes)

            JSON.parse(text)
          rescue JSON::ParserError, EncodingError
            raise FormatError, "it is truncated, or not valid JSON"
          end

          private

          def long_number?(bytes)
            0.step(bytes.size - BLOCK, BLOCK).any? { |at| !bytes[at, BLOCK].to_s.match?(/\D/) }
          end
        end
      end
    end
  end
end
