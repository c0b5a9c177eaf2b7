# frozen_string_literal: true

module Profiler
  # How many files a merged profile was made of. A request's or a job's file is one unit of work, so these tell a query
  # that one request repeats from one that each request makes once.
  module FileCounts
    # Where the merged files hold events or requests: a line for each endpoint, with its count of files and its name.
    KEY = :profiles_by_endpoint
    MOST_ENDPOINTS = 1000

    class << self
      def total(stats) = stats[:profiles].then { |count| count.is_a?(Integer) && count.positive? ? count : 1 }

      # The stats of the merge of `profiles`.
      def merge(profiles)
        sources = profiles.reject { |profile| Tables.of(profile).columns.empty? }
        { profiles: sources.sum { |profile| total(profile.stats) }, KEY => dump(sources) }
      end

      # Endpoint => files. One that is not listed may be in all of them.
      def by_endpoint(stats)
        listed = stats[KEY].to_s.scrub.scan(/^([1-9]\d*) (.*)$/).to_h { |count, name| [name.to_s, count.to_i] }
        Hash.new(total(stats)).update(listed)
      end

      private

      def dump(profiles)
        counts = profiles.flat_map { |profile| endpoints(profile) }.group_by(&:first)
        return if counts.empty? || counts.size > MOST_ENDPOINTS

        counts.sort.map { |name, pairs| "#{pairs.sum(&:last)} #{name}" }.join("\n")
      end

      def endpoints(profile)
        tables = Tables.of(profile)
        return [] unless tables.column("event_count") || profile.stats.key?(:requests)

        known = by_endpoint(profile.stats)
        names = tables.labels.filter_map { |set| endpoint(set) }.uniq.grep_v(/\n/)
        (names | known.keys).map { |name| [name, known[name]] }
      end

      # Events outside any request or job are under the empty name. Every process loads files, a launcher too.
      def endpoint(labels)
        (labels["endpoint"] || labels["job"] || ("" if labels.fetch("event", "require") != "require"))&.to_s
      end
    end
  end
  private_constant :FileCounts
end
