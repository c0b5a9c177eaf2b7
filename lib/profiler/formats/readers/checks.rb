# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # For readers of parsed data. Each returns the value if it is of the right kind, and else raises FormatError.
      # The reader defines `format_name`.
      module Checks
        COUNTS = (0...(1 << 32))
        AMOUNTS = (-(1 << 63)...(1 << 63))

        private

        def list(value) = value.is_a?(Array) ? value : damaged("a list", value)
        def table(value) = value.is_a?(Hash) ? value : damaged("an object", value)
        def number(value) = value.is_a?(Numeric) && AMOUNTS.cover?(value) ? value : damaged("a number", value)
        def amount(value) = number(value).negative? ? damaged("an amount", value) : value

        # A tool that rewrote the file may have made 3.0 of 3.
        def count(value) = COUNTS.cover?(value) && value == value.to_i ? value.to_i : damaged("a count", value)

        def text(value)
          return "" if value.nil?

          value.is_a?(String) ? value.scrub : damaged("a name", value)
        end

        def item(items, index) = items.fetch(count(index)) { damaged("an index below #{items.size}", index) }

        # Tools write a line that they do not know as null, 0 or -1.
        def line(value) = COUNTS.cover?(value) ? value.to_i : 0

        def damaged(wanted, found)
          shown = case found
                  when Array, Hash, nil then { Array => "a list", Hash => "an object" }.fetch(found.class, "nothing")
                  else (found.is_a?(String) ? found[0, 40] : found).inspect[0, 40]
                  end
          raise FormatError, "it is #{format_name}, but damaged: it has #{shown} in place of #{wanted}"
        end
      end
    end
  end
end
