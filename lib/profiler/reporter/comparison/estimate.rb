# frozen_string_literal: true

module Profiler
  module Reporter
    class Comparison
      # By how many percent a mean changed, from runs made in pairs, so that what slowed both of a pair cancels.
      #
      # The interval is Fieller's: every ratio r for which a t test cannot tell the mean of `after - r * before` from
      # zero. Unlike one on logarithms, it takes runs that measured nothing. The sums are Rationals, so that an exact
      # count gives an exact answer.
      class Estimate
        attr_reader :before, :after

        # `critical` is the value of Student's t, for one degree of freedom fewer than there are pairs.
        def initialize(befores, afters, critical)
          @before = mean(befores)
          @after = mean(afters)
          # The ratios are those where a r^2 - 2 b r + c <= 0.
          @a, @b, @c = [[befores, befores], [befores, afters], [afters, afters]].map do |one, other|
            (mean(one) * mean(other)) - ((critical.to_r**2) * covariance_of_means(one, other))
          end
        end

        # Each is infinite where it has no bound, as when there was nothing before.
        def percent = before == after ? 0.0 : growth(after, before)
        def low = @c.positive? ? growth(@c, root) : -100.0
        def high = @a.positive? ? growth(root, @a) : Float::INFINITY

        def moved? = low.positive? || high.negative?

        # "+27.0% to +35.7%"
        def interval = [low, high].map { |bound| Estimate.text(bound) }.uniq.join(" to ")

        # For JSON, which has no infinity.
        def to_h
          means = { before:, after:, change: after - before }.transform_values { |value| plain(value.round(2)) }
          means.merge({ percent:, low:, high: }.transform_values { |value| value.round(4) if value.finite? })
        end

        # A change too small for one decimal gets more, since an exact count can show it.
        def self.text(percent)
          return "infinity" unless percent.finite?

          format("%+.*f%%", percent.zero? ? 1 : [1, -Math.log10(percent.abs).floor].max, percent)
        end

        private

        def mean(values) = values.sum.quo(values.size)

        def covariance_of_means(one, other)
          (mean(one.zip(other).map { |left, right| left * right }) - (mean(one) * mean(other))) / (one.size - 1)
        end

        def root = @b + Math.sqrt([(@b * @b) - (@a * @c), 0].max).to_r
        def growth(top, bottom) = ((top - bottom) * 100).fdiv(bottom)
        def plain(value) = value.denominator == 1 || value.abs >= 1000 ? value.round : value.to_f
      end
    end
  end
end
