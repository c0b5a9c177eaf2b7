# frozen_string_literal: true

module Profiler
  module Reporter
    # Which rows a Query lets through. Repeats of one option widen it, and different options narrow.
    class Filter
      MOST_LISTED = 12

      def initialize(query)
        @query = query
      end

      def any? = %i[labels threads focus ignore].any? { |key| @query[key] }

      # By row id.
      def rows(selection)
        sets = selection.labels.map { |set| labels?(set) && thread?(set) }
        chosen = selection.row_labels.map { |set| sets[set] }
        narrow(selection, narrow(selection, chosen, :focus, true), :ignore, false)
      end

      # A line for each filter that matches nothing, which says what there is to match.
      def misses
        label_misses + Query::FLAGS.keys.flat_map do |option|
          @query.patterns(option).reject { |pattern| @query.found?(option, pattern) }
                .map { |pattern| option == :threads ? no_thread(pattern.text) : no_code(pattern.text) }
        end
      end

      def no_label(key) = "no sample has the label #{key}; #{choices(@query.label_keys, 50)}"

      # Names that hold the text's words, or words spelled nearly so, come first, and then the app's.
      def no_code(text, noun = "method or file")
        codes = @query.codes.reject { |code| code.kind == :jit }.uniq(&:title)
        words = near_words(text, codes.flat_map { |code| words_in(code.title) }.uniq)
        ranked = codes.min_by(MOST_LISTED / 2) do |code|
          [-(words & words_in(code.title)).size, code.kind == :app ? 0 : 1, code.title]
        end
        "no #{noun} matches #{text}; #{choices((ranked | codes).map(&:title), ranked.size)}"
      end

      private

      def words_in(text) = text.downcase.scan(/[[:alnum:]_]{2,80}/)

      def near_words(text, dictionary)
        require "did_you_mean"
        checker = DidYouMean::SpellChecker.new(dictionary:)
        words_in(text).first(4).flat_map { |word| dictionary.include?(word) ? word : checker.correct(word) }
      end

      def labels?(set)
        @query.label_patterns.all? { |key, patterns| patterns.any? { |pattern| pattern.match?(set[key].to_s) } }
      end

      def thread?(set) = @query.patterns(:threads).then { |wanted| wanted.empty? || wanted.any? { _1.thread?(set) } }

      def narrow(selection, chosen, option, wanted)
        given = @query.patterns(option)
        return chosen if given.empty?

        under = selection.rows_under { |code| given.any? { |pattern| pattern.code?(code) } }
        chosen.each_index.map { |row| chosen[row] && under[row] == wanted }
      end

      def label_misses
        @query.label_patterns.flat_map do |key, patterns|
          values = @query.label_values(key)
          missed = patterns.reject { |pattern| pattern.text.empty? || values.any? { |value| pattern.match?(value) } }
          next [no_label(key)] if values.empty? && missed.any?

          missed.map { |pattern| "no sample has #{key}=#{pattern.text}; #{choices(values.sort, MOST_LISTED)}" }
        end
      end

      def no_thread(text)
        sets = @query.label_sets.select { |set| ThreadLabels.key(set).last }
        "no thread matches #{text}; #{choices(ThreadLabels.titles(sets).uniq.sort, MOST_LISTED)}"
      end

      def choices(names, most)
        return "there are none" if names.empty?

        "there are: #{names.first(most).join(", ")}#{" and #{names.size - most} more" if names.size > most}"
      end
    end
  end
end
