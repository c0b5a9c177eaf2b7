# frozen_string_literal: true

module Profiler
  # Durations and sizes as people type them, in any letter case. Text that is neither gives nil.
  module Quantity
    NUMBER = /(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:e[+-]?\d\d?)?/

    # The spellings of each unit, and its length in seconds.
    TIMES = {
      %w[ns nsec nanosecond] => 1r / 1_000_000_000, %w[us µs μs usec microsecond] => 1r / 1_000_000,
      %w[ms msec millisecond] => 1r / 1000, %w[s sec second] => 1r, %w[m min minute] => 60r,
      %w[h hr hour] => 3600r, %w[d day] => 86_400r, %w[w week] => 604_800r
    }.flat_map { |words, length| words.product([length]) }.to_h.freeze

    # GB and GiB are the same, as they are for memory.
    SIZE = /\A(?<number>#{NUMBER}) *(?:(?<prefix>[kmgt])i?)?(?:b|bytes?)?\z/
    SHIFTS = { nil => 0, "k" => 10, "m" => 20, "g" => 30, "t" => 40 }.freeze

    class << self
      # "250ms", "24h" or "1h 30m" as a Float. A bare number is seconds.
      def seconds(text) = duration(text, "s")&.to_f

      # The same as a whole number. A bare number is microseconds, and must be whole, since 0.5 could mean any unit.
      def microseconds(text)
        length = duration(text, "us") or return
        count = length * 1_000_000
        count.to_i if count.denominator == 1
      end

      # "512k", "64MiB" or "1.5GB" as an Integer. A bare number is bytes.
      def bytes(text)
        match = SIZE.match(plain(text)) or return
        (match[:number].to_r * (1 << SHIFTS.fetch(match[:prefix]))).floor
      end

      private

      # Under the C locale an argument or a variable comes as bytes, and "µs" is UTF-8 all the same.
      def plain(text) = text.dup.force_encoding(Encoding::UTF_8).scrub.strip.downcase

      def duration(text, bare_unit)
        words = plain(text)
        words += bare_unit if words.match?(/\A#{NUMBER}\z/o)
        return unless words.match?(/\A(?:#{NUMBER} *\p{L}+ *)+\z/o)

        parts = words.scan(/#{NUMBER}|\p{L}+/o).each_slice(2)
        parts.sum(0r) { |number, unit| number.to_s.to_r * (length_of(unit.to_s) or return nil) }
      end

      def length_of(unit) = TIMES[unit] || (TIMES[unit.delete_suffix("s")] if unit.size > 2)
    end
  end
  private_constant :Quantity
end
