# frozen_string_literal: true

module Profiler
  class BlockBudget
    # The events that a block spent, by name and the app's calling line.
    class EventCosts
      def initialize(profile)
        @selection = Reporter.select(profile)
      end

      def of(kind)
        entries(kind).group_by { |entry| [entry.name, entry.site] }.values
                     .map { |group| Cost.new(group.sum(&:count), describe(group)) }
      end

      # One for each statement that ran more than once by way of the same lines of the app, as in a loop. A test has
      # few records, so two runs are enough, where a report's finding needs more.
      def repeated_queries
        batches = Reporter::Findings::Batches.new(@selection)
        queries = entries("sql").select { |entry| Reporter::Findings::Repeats::STATEMENT.match?(entry.name) }
        groups = queries.reject { |entry| entry.labels.key?("factory") || batches.include?(entry.row) }
                        .group_by { |entry| [entry.name, app_lines(entry)] }.values
        groups.select { |group| group.sum(&:count) > 1 }.flatten.group_by { |entry| [entry.name, entry.site] }.values
              .map { |group| Cost.new(1, "#{group.sum(&:count)}x #{describe(group)}") }
      end

      private

      def entries(kind) = @selection.events.all.select { |entry| entry.kind == kind }

      def app_lines(entry)
        @stacks ||= @selection.tables.row_stacks
        sites = @selection.tables.path(@stacks[entry.row]).map { |frame| @selection.catalog.sites[frame] }
        sites.select { |site| Reporter::AppLines.app?(site) }.map { |site| [site.file, site.line] }.uniq
      end

      def describe(group)
        first = group.fetch(0)
        hits = group.select { |entry| entry.labels["sql_cache"] == "hit" }.sum(&:count)
        [first.name, Reporter::AppLines.describe(first.site)[:place],
         ("(#{hits} from the query cache)" if hits.positive?)].compact.join("  ")
      end
    end
  end
end
