# frozen_string_literal: true

module Profiler
  module Reporter
    # Numbers as people read them.
    module Amounts
      SCALES = {
        "nanoseconds" => [["s", 10**9, 10**10], ["ms", 10**6, 10**4], ["us", 1000, 0]],
        "bytes" => [["GiB", 1 << 30, 1 << 30], ["MiB", 1 << 20, 1 << 20], ["KiB", 1024, 1024], ["B", 1, 0]]
      }.freeze
      POWERS = [1, 10, 100].freeze

      class << self
        def text(value, unit)
          name, size, digits = scale(value, unit)
          [number(value.fdiv(size), value.zero? ? 0 : digits), (name unless value.zero?)].compact.join(" ")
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
          return [(unit unless unit == "count" || unit.empty?), 1, 0] unless name && size

          [name, size, size == 1 ? 0 : [9.995, 99.95].count { |bound| value.abs < bound * size }]
        end

        def number(value, digits)
          format("%.*f", digits, value).sub(/\d{5,}/) { |whole| whole.gsub(/\B(?=(?:\d{3})+\z)/, ",") }
        end

        # Divides each by `size`, rounding down, and gives what the rounded sum lacks to those that lost most.
        def apportion(values, size)
          counts = values.map { |value| value / size }
          missing = ((values.sum + (size / 2)) / size) - counts.sum
          losers = values.each_index.max_by(missing) { |index| values[index] % size }
          counts.each_with_index.map { |count, index| losers.include?(index) ? count + 1 : count }
        end
      end
    end
  end
end
