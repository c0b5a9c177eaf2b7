# frozen_string_literal: true

module Profiler
  module Reporter
    # Numbers as people read them. page/format.js writes them the same way, from SCALES.
    module Amounts
      # For each unit: a name, its size, and the least value that is written in it.
      SCALES = {
        "nanoseconds" => [["s", 10**9, 10**10], ["ms", 10**6, 10**4], ["us", 1000, 0]],
        "microseconds" => [["s", 10**6, 10**7], ["ms", 1000, 10], ["us", 1, 0]],
        "milliseconds" => [["s", 1000, 10**4], ["ms", 1, 0]],
        "seconds" => [["s", 1, 0]],
        "bytes" => [["GiB", 1 << 30, 1 << 30], ["MiB", 1 << 20, 1 << 20], ["KiB", 1024, 1024], ["B", 1, 0]]
      }.freeze
      POWERS = [1, 10, 100].freeze

      class << self
        def text(value, unit)
          name, size, digits = scale(value, unit)
          return "0" if value.zero?

          steps = ((value.abs * POWERS[digits]) + (size / 2)) / size
          ["#{"-" if value.negative?}#{number(steps.fdiv(POWERS[digits]), digits)}", name].compact.join(" ")
        end

        def signed(value, unit) = "#{"+" if value.positive?}#{text(value, unit)}"
        def percent(part, whole) = whole.zero? ? nil : (100.0 * part / whole).round(2)

        # "820 ms = 210 CPU + 610 blocked". The parts are rounded so that they do add up.
        def equation(parts, unit)
          name, size, digits = scale(parts.values.sum, unit)
          steps = apportion(parts.values.map { |value| value * POWERS[digits] }, size)
          terms = [steps.sum, *steps].zip([name, *parts.keys]).map do |count, word|
            format("%<count>.#{digits}f %<word>s", count: count.fdiv(POWERS[digits]), word:).strip
          end
          "#{terms.first} = #{terms.drop(1).join(" + ")}"
        end

        private

        # The unit's name and size, and how many decimals give about three digits.
        def scale(value, unit)
          name, size = SCALES[unit]&.find { |_name, _size, from| value.abs >= from }
          return [(unit unless ["count", ""].include?(unit)), 1, (value % 1).zero? ? 0 : 2] unless name && size

          [name, size, size == 1 ? 0 : [9.995, 99.95].count { |bound| value.abs < bound * size }]
        end

        def number(value, digits)
          format("%.*f", digits, value).sub(/\d{5,}/) { |whole| whole.gsub(/\B(?=(?:\d{3})+\z)/, ",") }
        end

        # Divides each by `size`, rounding down, and gives what the rounded sum lacks to those that lost most.
        def apportion(values, size)
          counts = values.map { |value| value / size }
          missing = ((values.sum + (size / 2)) / size) - counts.sum
          losers = values.each_index.min_by(missing) { |index| [-(values[index] % size), index] }
          counts.each_with_index.map { |count, index| losers.include?(index) ? count + 1 : count }
        end
      end
    end
  end
end
