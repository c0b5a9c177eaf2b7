# frozen_string_literal: true

require_relative "../reporter"

module Profiler
  class Browser
    # What the strip needs of one continuous file. `times` has the nanoseconds of each state that the file measures,
    # as a report's first line does, but of blocked time only that in requests and jobs.
    class WindowTotals
      attr_reader :span, :times, :rss

      # Nil if the profile does not say when it was recorded.
      def self.of(profile) = Elapsed.span(profile)&.then { |span| new(profile, span) }

      def initialize(profile, span)
        tables = Tables.of(profile)
        type = %w[wall cpu].find { |name| tables.column(name) }
        @span = span
        @rss = profile.stats.values_at(:rss_end).grep(Integer).first
        @times = type ? sum(tables, type) : {}
        @times.delete("gvl_wait") if profile.stats[:ruby].to_s.start_with?("3.1.")
      end

      private

      def sum(tables, type)
        terms = Reporter::Summary::TERMS.fetch(type)
        term_of = tables.labels.map { |set| terms[Reporter::Summary.state(set)] unless Reporter::Idle.waiting?(set) }
        sums = terms.values.to_h { |term| [term, 0] }
        tables.row_labels.zip(tables.row_values(tables.column(type).to_i)) do |set, value|
          term = term_of[set]
          sums[term] += value.to_i if term
        end
        sums
      end
    end
    private_constant :WindowTotals
  end
end
