# frozen_string_literal: true

module Bench
  # One measure over several rounds. Arithmetic between two of them pairs the values of each round, which
  # cancels the noise that neighbouring runs share.
  class Series
    # A Series from numbers, or a Hash of them from Hashes of numbers.
    def self.of(values, clean: nil)
      return new(values, clean:) unless values.first.is_a?(Hash)

      values.first.to_h { |key, _| [key, new(values.map { |value| value.fetch(key) }, clean:)] }
    end

    # `clean` tells whether little CPU time was stolen meanwhile, and is nil where nobody looked.
    attr_reader :values, :clean

    def initialize(values, clean: nil)
      raise ArgumentError, "nothing was measured" if values.empty?

      @values = values.map(&:to_f).freeze
      @clean = clean
    end

    def median = quantile(0.5)

    # Half the distance between the quartiles.
    def spread = (quantile(0.75) - quantile(0.25)) / 2

    def quantile(fraction)
      sorted = values.sort
      below, part = ((sorted.size - 1) * fraction).divmod(1)
      part.zero? ? sorted[below] : sorted[below] + ((sorted[below + 1] - sorted[below]) * part)
    end

    def +(other) = combine(other, :+)
    def -(other) = combine(other, :-)
    def *(other) = combine(other, :*)
    def /(other) = combine(other, :/)

    private

    def combine(other, operator)
      other = Series.new([other] * values.size, clean:) unless other.is_a?(Series)
      results = values.zip(other.values).map { |left, right| left.public_send(operator, right) }
      Series.new(results, clean: clean && other.clean)
    end
  end
end
