# frozen_string_literal: true

module Profiler
  module Reporter
    # Numbers as people read them.
    module Amounts
      SCALES = {
        "nanoseconds" => [["s", 10**9, 10**10], ["ms", 10**6, 10**4], ["us", 1000, 0]],
        "bytes" => [["GiB", 1 << 30, 1 << 30], ["MiB", 1 << 20, 1 << 20], ["KiB", 1024, 1024], ["B", 1, 0]]
      }.freeze

      class << self
        def text(value, unit)
          name, size, digits = scale(value, unit)
          [number(value.fdiv(size), value.zero? ? 0 : digits), (name unless value.zero?)].compact.join(" ")
        end

        def signed(value, unit) = "#{"+" if value.positive?}#{text(value, unit)}"
        def percent(part, whole) = whole.zero? ? nil : (100.0 * part / whole).round(2)

        # "820 ms = 210 CPU + 610 blocked". The parts are rounded so that they do add up.
        def equation(parts, unit)
          total = parts.values.sum
          name, size, digits = scale(total, unit)
          steps = apportion(parts.values.map { |value| Rational(value * (10**digits), size) })
          sum, *terms = [steps.sum, *steps].map { |count| format("%.*f", digits, count.fdiv(10**digits)) }
          "#{[sum, name].compact.join(" ")} = #{terms.zip(parts.keys).map { |term| term.join(" ") }.join(" + ")}"
        end

        private

        # The unit's name and size, and how many decimals give about three digits.
        def scale(value, unit)
          name, size = SCALES[unit]&.find { |_name, _size, from| value.abs >= from }
          return [(unit unless unit == "count" || unit.empty?), 1, 0] unless name && size

          [name, size, size == 1 ? 0 : [10, 100].count { |bound| value.abs < bound * size }]
        end

        def number(value, digits)
          format("%.*f", digits, value).sub(/\d{5,}/) { |whole| whole.gsub(/\B(?=(?:\d{3})+\z)/, ",") }
        end

        # Rounds down, then gives what is missing from the rounded sum to those that lost most.
        def apportion(shares)
          counts = shares.map(&:floor)
          losers = shares.each_index.max_by(shares.sum.round - counts.sum) { |index| shares[index] - counts[index] }
          counts.each_with_index.map { |count, index| losers.include?(index) ? count + 1 : count }
        end
      end
    end
  end
end
