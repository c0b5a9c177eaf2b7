# frozen_string_literal: true

module Profiler
  module Reporter
    # Which rows and frames the options let through. Repeats of one option widen it, and different options narrow.
    class Filter
      def initialize(selection, options)
        @selection = selection
        @options = options
        @patterns = options.slice(:threads, :focus, :ignore, :hide)
                           .transform_values { |texts| texts.map { |text| Pattern.new(text) } }
      end

      def any? = %i[labels threads focus ignore].any? { |key| @options[key] }

      # By row id.
      def rows
        sets = @selection.labels.map { |set| labels?(set) && thread?(set) }
        narrow(narrow(@selection.row_labels.map { |set| sets[set] }, :focus, true), :ignore, false)
      end

      def hidden?(site)
        return true if @options[:native] == false && site.origin.native?
        return true if @options[:app] && site.kind != :app && site.kind != :gc

        patterns(:hide)&.any? { |pattern| pattern.site?(site) }
      end

      private

      def patterns(option) = @patterns.fetch(option, nil)
      def labels?(set) = @options[:labels].to_h.all? { |key, values| values.include?(set[key].to_s) }

      def thread?(set)
        wanted = patterns(:threads)
        wanted.nil? || wanted.any? do |pattern|
          pattern.text == set["thread_id"].to_s || pattern.match?(set["thread_name"].to_s)
        end
      end

      def narrow(chosen, option, wanted)
        given = patterns(option)
        return chosen unless given

        under = @selection.rows_under { |site| given.any? { |pattern| pattern.site?(site) } }
        chosen.each_index.map { |row| chosen[row] && under[row] == wanted }
      end
    end
  end
end
