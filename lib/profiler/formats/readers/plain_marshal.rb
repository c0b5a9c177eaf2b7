# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # Reads Marshal data into the values that JSON has, with Strings for Symbols. Marshal.load would build objects
      # of any class that the file names, and so run its code. Here such an object is passed over, and reads as nil.
      class PlainMarshal
        MAX_NESTING = 100
        MAX_INTEGER_BYTES = 1024

        def initialize(bytes, budget)
          @bytes = bytes
          @budget = budget
          @at = 2
          @nesting = 0
          @symbols = []
          # What a later link can refer to, in the order of the file. A link to a list or a table reads as nil, so
          # the result is a tree no larger than the file.
          @linked = []
        end

        def value
          result = read
          raise FormatError, "it is several dumps joined end to end" if @bytes.byteslice(@at, 2) == "\x04\x08"

          result
        end

        private

        # Nearly all of a dump is these three kinds of number.
        def read
          case (tag = byte)
          when 0x69 then integer # i
          when 0x40 then refer(@linked) # @
          when 0x6c then keep(big_integer) # l
          else plain(tag.chr)
          end
        end

        def plain(tag)
          case tag
          when "0" then nil
          when "T", "F" then tag == "T"
          when ";" then refer(@symbols)
          when ":" then @symbols.push(text).last
          when '"' then keep(text)
          when "f" then keep(text.to_f)
          else nested { compound(tag) }
          end
        end

        def compound(tag)
          case tag
          when "[" then keep(nil) || Array.new(size) { read }
          when "{" then keep(nil) || pairs
          when "}" then keep(nil) || pairs.tap { read }
          when "I" then with_variables
          when "C", "e" then read.then { read } # a class or a module, then the value that has it
          else pass_over(tag)
          end
        end

        def pass_over(tag)
          keep(nil)
          case tag
          when "o", "S" then read.then { pairs }
          when "U", "d" then 2.times { read }
          when "u" then read.then { text }
          when "c", "m", "M" then text
          when "/" then text.then { byte }
          else damaged
          end
          nil
        end

        # The result of a `_dump`, as a Time has, is numbered after its variables, and all else before.
        def with_variables
          dumped = @bytes.getbyte(@at) == "u".ord
          result = read
          @linked.pop if dumped
          pairs
          dumped ? keep(nil) : result
        end

        def pairs
          table = {} # : Hash[untyped, untyped]
          size.times do
            key = read
            item = read
            table[key] = item if key.is_a?(String) || key.is_a?(Integer)
          end
          table
        end

        def nested
          raise FormatError, "its values nest deeper than the limit of #{MAX_NESTING}" if (@nesting += 1) > MAX_NESTING

          @budget.spend(Budget::RECORD)
          yield.tap { @nesting -= 1 }
        end

        def keep(item) = @linked[@linked.size] = item

        def refer(list)
          index = integer
          index >= 0 && index < list.size ? list[index] : damaged
        end

        # A small number is its first byte. For another, that byte has the sign, and counts the bytes that follow.
        def integer
          first = byte
          return first - 5 if first > 4 && first < 128
          return first - 251 if first >= 128 && first < 252
          return unsigned(first) if first < 128

          unsigned(256 - first) - (1 << (8 * (256 - first)))
        end

        def big_integer
          negative = byte == 0x2d # -
          length = integer * 2
          damaged if length.negative? || length > MAX_INTEGER_BYTES
          number = length == 6 ? address : unsigned(length)
          negative ? -number : number
        end

        # A frame's id is an address, of six bytes. A large dump has millions, and `unsigned` takes twice as long.
        def address
          truncated if (@at += 6) > @bytes.bytesize
          @bytes.unpack1("V", offset: @at - 6).to_i | (@bytes.unpack1("v", offset: @at - 2).to_i << 32)
        end

        def unsigned(length)
          number = 0
          index = (@at += length)
          number = (number << 8) | (@bytes.getbyte(index -= 1) || truncated) while (length -= 1) >= 0
          number
        end

        # How many values follow. Each takes a byte at least, and a place in its list and in `@linked`.
        def size = length.tap { |count| @budget.spend(count * 2 * Budget::VALUE) }

        def length
          count = integer
          damaged if count.negative?
          count > @bytes.bytesize - @at ? truncated : count
        end

        def text
          count = length
          @budget.spend(count + Budget::OBJECT)
          @bytes.byteslice((@at += count) - count, count).to_s.force_encoding(Encoding::UTF_8).scrub.freeze
        end

        def byte = @bytes.getbyte((@at += 1) - 1) || truncated
        def truncated = raise(FormatError, "it is truncated: its Marshal data ends early")
        def damaged = raise(FormatError, "its Marshal data is damaged near byte #{@at}")
      end
    end
  end
end
