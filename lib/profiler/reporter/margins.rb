# frozen_string_literal: true

module Profiler
  module Reporter
    # How far a selection's sums may be from the truth, where its values are estimated from sampled objects.
    #
    # Variances add up as values do. So a view gets those of its rows by summing #selection as it did the values.
    class Margins
      CONFIDENCE = 95
      DEVIATIONS = 1.96
      KEYS = { self: :self_margin, total: :total_margin, change: :change_margin }.freeze
      # Sums are taken in 64-bit integers, so variances are scaled to add up to this.
      WHOLE = 1 << 60

      class << self
        # Nil where the values are exact, or the file does not say.
        def of(selection)
          variances = selection.tables.column(selection.type)&.then { selection.tables.row_variances(_1) }
          variances && new(selection, variances)
        end

        # The block sums a selection into a Hash of rows. Returns those of this one, with their margins.
        def rows(selection)
          rows = yield(selection)
          margins = selection.margins or return rows
          variances = yield(margins.selection)
          rows.each { |key, row| margins.add(row, variances[key] || row.transform_values { 0 }) }
        end

        # The upper half of Wilson's score interval for a count of samples. That is the wider half, and unlike two
        # standard deviations it holds for a handful of samples too. page/format.js has the same.
        def width(value, variance)
          return 0 unless value.positive?

          half = (DEVIATIONS**2) * variance / value / 2
          (half + Math.sqrt(((DEVIATIONS**2) * variance) + (half**2))).ceil
        end

        # That of the difference between two estimates, either of which may be exact.
        def of_change(*margins) = (Math.sqrt(margins.compact.sum { _1**2 }).ceil if margins.any?)

        def text(margin, unit) = ("+/- #{Amounts.text(margin, unit)}" if margin&.positive?)

        # What follows a total.
        def clause(margin, unit) = (" (#{text(margin, unit)}, with #{CONFIDENCE}% confidence)" if margin&.positive?)
      end

      # The same samples, each weighing its variance.
      attr_reader :selection

      def initialize(selection, variances)
        @values = selection
        @scale = variances.sum / WHOLE
        @selection = selection.reweighted(variances.map { |variance| (variance / @scale).ceil })
      end

      # To find no sample is not to know that there is nothing: the truth may be a few of the profile's usual samples.
      def total
        return Margins.width(@values.total, selection.total * @scale) if @values.total.positive?

        all = @values.all_values(@values.type).sum
        all.positive? ? ((DEVIATIONS**2) * WHOLE * @scale / all).ceil : 0
      end

      # Gives a row the margins of its :self and :total, from the same sums of #selection.
      def add(row, sums)
        sums.slice(:self, :total).each { |key, sum| row[KEYS.fetch(key)] = Margins.width(row[key].to_i, sum * @scale) }
        row
      end
    end
  end
end
