# frozen_string_literal: true

module Profiler
  module Reporter
    # What each side of a diff is divided by, so that unequal amounts of work compare. Whoever knows a better divisor
    # than `--per` can find passes one of these to Diff.of as `scale:`.
    class Scale
      SECONDS = { "second" => 1, "minute" => 60, "hour" => 3600 }.freeze

      class << self
        # The one that the sides' Query asks for.
        def of(before, after)
          query = before.query
          query[:per] ? per(query[:per].to_s, "before" => before, "after" => after) : query[:scale] || new([1, 1])
        end

        private

        def per(word, sides)
          counts = sides.map { |name, side| count(word, side) || raise(Error, refusal(word, name)) }
          was, now = counts.map { |count| Amounts.text(count.round(2), "count") }
          works = sides.values.map { |side| Workload.new(side) }
          guessed = word == "request" && works.any?(&:guessed?)
          note = "Per #{word}: before has #{was}, and after #{now}#{", if each file is one" if guessed}"
          new(counts, per: word, note:, endpoints: (works.map { _1.by_endpoint(word) } unless SECONDS.key?(word)))
        end

        def count(word, side)
          return Period.new(side).elapsed&.fdiv(SECONDS.fetch(word) * 1e9) if SECONDS.key?(word)

          Workload.new(side).count(word).nonzero?
        end

        def refusal(word, name)
          return "--per #{word} needs the length of #{name.upcase}, which its file does not give" if SECONDS.key?(word)

          "--per #{word} finds no #{word} to count in #{name.upcase}. It takes file, second, minute, hour, and the " \
            "requests, jobs or other kind of event that were recorded and pass the filters"
        end
      end

      # `divisors` are positive numbers, before and after. `per` names what one of the results is of, if anything.
      # `note` is a line that says what was done.
      attr_reader :divisors, :per, :note

      def initialize(divisors, per: nil, note: nil, endpoints: nil)
        @divisors = divisors
        @per = per
        @note = note
        @endpoints = endpoints
      end

      def any? = !(per || note).nil? || divisors != [1, 1]

      # Of side 0 or 1. An endpoint's row is divided by that endpoint's own requests.
      def divisor(side, endpoint = nil) = @endpoints&.fetch(side)&.[](endpoint) || divisors.fetch(side)

      def facts = any? ? { per:, before: divisors.fetch(0), after: divisors.fetch(1) } : nil
    end
  end
end
