# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # A report's options, with what was typed resolved against what the profiles hold. An exact spelling always wins,
    # and only where there is none does another letter case match. Both sides of a diff share one.
    class Query
      VIEWS = %w[method line file gem library thread].freeze
      FLAGS = { threads: "--thread", focus: "--focus", ignore: "--ignore", hide: "--hide" }.freeze

      def initialize(profiles, **options)
        @profiles = profiles
        @options = options
        @catalogs = {}
        @labels = {}
        @patterns = {}
      end

      def [](option) = @options[option]
      def limit = @options.fetch(:limit, Views::LIMIT)

      def catalog(profile) = @catalogs[profile] ||= Catalog.new(Tables.of(profile))
      def labels(profile) = @labels[profile] ||= Tables.of(profile).labels
      def label_sets = @profiles.flat_map { |profile| labels(profile) }
      def codes = @profiles.flat_map { |profile| catalog(profile).codes }
      def label_keys = @label_keys ||= label_sets.flat_map(&:keys).uniq.sort
      def label_values(key) = label_sets.filter_map { |set| set[key]&.to_s }.uniq

      def type
        names = @profiles.flat_map { |profile| Tables.of(profile).columns.map(&:first) }
        self[:type]&.then { |text| spelling(text, names) }
      end

      # What to sum by: each is one of VIEWS, or "label:KEY".
      def by
        @by ||= texts(:by).flat_map { |text| label_keys.include?(text) ? text : text.split(",") }
                          .map { |text| dimension(text) }.uniq
      end

      # The kind of event that a sum by labels counts: the innermost of those that it is by, so `test,sql` counts
      # queries. Nil if it is by none, or if a filter chooses the events.
      def event_kind
        return if label_patterns.key?(Events::KIND) || @profiles.none? { Tables.of(_1).column(Events::COUNT) }

        Events.innermost(by.grep(/\Alabel:/).map { |dimension| dimension.delete_prefix("label:") }, label_sets)
      end

      # Key => the patterns of which its value must match one.
      def label_patterns
        @label_patterns ||= self[:labels].to_h.group_by { |key, _| spelling(key, label_keys) }.to_h do |key, pairs|
          known = label_values(key)
          [key, pairs.flat_map { |_key, values| [values].flatten }.map { |text| LabelPattern.new(text.to_s, known) }]
        end
      end

      # Those of a key of FLAGS. What takes samples or frames away must be spelled exactly.
      def patterns(option)
        @patterns[option] ||= texts(option).map do |text|
          %i[threads focus].include?(option) ? Pattern.fit(text) { found?(option, _1) } : Pattern.new(text)
        end
      end

      # The options that leave samples or frames out, as they would be typed.
      def narrowing
        labels = label_patterns.flat_map { |key, patterns| patterns.map { "--label #{key}=#{_1.text}" } }
        labels + FLAGS.flat_map { |option, flag| patterns(option).map { |pattern| "#{flag} #{pattern.text}" } }
      end

      def found?(option, pattern)
        option == :threads ? label_sets.any? { |set| pattern.thread?(set) } : codes.any? { |code| pattern.code?(code) }
      end

      private

      def texts(option) = [self[option]].flatten.compact.map(&:to_s)

      def spelling(typed, known)
        text = UTF8.scrub(typed.to_s)
        known.include?(text) ? text : known.find { |word| word.casecmp?(text.strip) } || text.strip
      end

      def dimension(text)
        return "label:#{spelling(text.sub(/\A\s*label:/i, ""), label_keys)}" if text.match?(/\A\s*label:/i)

        word = spelling(text, VIEWS + label_keys)
        VIEWS.include?(word) ? word : "label:#{word}"
      end
    end
  end
end
