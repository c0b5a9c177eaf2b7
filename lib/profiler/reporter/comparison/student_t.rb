# frozen_string_literal: true

module Profiler
  module Reporter
    class Comparison
      # Student's t distribution, for whole degrees of freedom.
      module StudentT
        class << self
          # The value that |t| exceeds with the chance `risk`.
          def critical(freedom, risk)
            angle = (0.0..(Math::PI / 2)).bsearch { |each| within(each, freedom) >= 1 - risk }
            Math.sqrt(freedom) * Math.tan(angle || (Math::PI / 2))
          end

          private

          # The chance that |t| is under sqrt(freedom) * tan(angle). It is a finite series in the angle's cosine.
          def within(angle, freedom)
            cosine = Math.cos(angle)
            term = freedom.odd? ? cosine : 1.0
            sum = (freedom % 2).step(freedom - 2, 2).sum(0.0) do |power|
              term.tap { term *= cosine * cosine * (power + 1) / (power + 2) }
            end
            freedom.odd? ? (angle + (Math.sin(angle) * sum)) * 2 / Math::PI : Math.sin(angle) * sum
          end
        end
      end
    end
  end
end
