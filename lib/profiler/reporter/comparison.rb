# frozen_string_literal: true

require_relative "../reporter"
require_relative "comparison/estimate"
require_relative "comparison/markdown"
require_relative "comparison/movers"
require_relative "comparison/student_t"

module Profiler
  module Reporter
    # What changed between two commands, from several profiles of each, whose spread shows the noise.
    class Comparison
      LEVEL = 95
      SIDES = %w[A B].freeze

      # After how many rounds to judge: `first`, twice that, and so on up to `last`.
      def self.looks(first, last) = first < last ? [first, *looks(first * 2, last)] : [last]

      attr_reader :pair, :commands

      # Each of `rounds` is a Profile of A and one of B. Whoever may stop at any of several `looks` has as many chances
      # to be misled, so the risk is shared among them. The other options are those of `profiler compare`, as Symbols.
      def initialize(commands, rounds, looks: 1, **options)
        @commands = SIDES.zip(commands.map { |command| UTF8.scrub(command) }).to_h
        @limit = options[:fail_over]
        @risk = (100 - LEVEL).fdiv(100 * looks)
        before, after = rounds.transpose.map { |profiles| Merge.call(profiles) } # : [Profile, Profile]
        scale = Scale.new([rounds.size] * 2, per: "run", note: "Per run: each side has #{rounds.size}")
        @pair = Pair.new(before, after, Query.new([before, after], **options, scale:))
        @runs = rounds.transpose.map { |profiles| profiles.map { |profile| Selection.new(profile, pair.query) } }
      end

      def estimate
        @estimate ||= begin
          befores, afters = @runs.map { |side| side.map(&:total) }
          Estimate.new(befores, afters, StudentT.critical(runs - 1, @risk))
        end
      end

      # Raises where a mistyped filter or a renamed method would otherwise pass for ever.
      def check
        return unless pair.after.total.zero? && (@limit || pair.before.total.zero?)

        raise Error, ["#{pair.before.total.zero? ? "neither command has" : "B has no"} #{pair.type} to judge",
                      *pair.after.filter.misses].join("; ")
      end

      def verdict
        return against_limit if @limit
        return estimate.low == estimate.high ? :same : :unclear unless estimate.moved?

        (pair.unit == "nanoseconds" ? %i[slower faster] : %i[more less]).fetch(estimate.percent.positive? ? 0 : 1)
      end

      def conclusion
        limit = format("%g%%", @limit) if @limit
        words = { pass: "Pass: B is within the limit of #{limit}", fail: "Fail: B is over the limit of #{limit}",
                  undecided: "Undecided: the interval still holds the limit of #{limit}",
                  unclear: "No change that stands out from the noise", same: "No change",
                  slower: "B is slower", faster: "B is faster", more: "B has more", less: "B has less" }
        "#{words.fetch(verdict)}, after #{runs} runs of each."
      end

      def table = @table ||= movers.table

      def warnings
        pair.after.filter.misses + Likeness.new(pair).settings +
          [pair.before, pair.after].zip(SIDES).flat_map do |side, name|
            Stats.warnings(side.profile.stats).map { |text| "#{name}: #{text}" }
          end
      end

      def document
        lines = [headline, conclusion, *commands.map { |name, command| "#{name}: #{command}" }]
        facts = { type: pair.type, unit: pair.unit, **estimate.to_h, runs:, verdict:, fail_over: @limit,
                  commands: commands.values, totals: @runs.map { |side| side.map(&:total) }, tested: movers.tested }
        Document.new(lines, warnings, facts, [table])
      end

      private

      def runs = @runs.fetch(0).size
      def movers = @movers ||= Movers.new(pair, @runs, @risk)

      def against_limit
        return :fail if estimate.low > @limit

        estimate.high <= @limit ? :pass : :undecided
      end

      def headline
        was, now = estimate.to_h.values_at(:before, :after).map { |mean| Amounts.text(mean, pair.unit) }
        return "#{pair.type} per run: #{was} -> #{now}" unless estimate.percent.finite?

        spread = estimate.low == estimate.high ? "in every run" : "#{LEVEL}% interval #{estimate.interval}"
        "#{pair.type} per run: #{was} -> #{now}, #{Estimate.text(estimate.percent)} (#{spread})"
      end
    end
  end
end
