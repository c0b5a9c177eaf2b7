# frozen_string_literal: true

require_relative "../../profile/file_counts"

module Profiler
  module Reporter
    module Findings
      # Tells which request, job or test an event was part of, and how many such the profile holds. Rows add up over all
      # requests to one endpoint, so a count means nothing until it is divided by theirs.
      class Units
        KINDS = %w[test job request].freeze
        # Under these, the main thread serves many requests or jobs, whether or not anything marks them.
        SERVERS = %w[rack rackup puma unicorn pitchfork falcon thin webrick sidekiq resque delayed_job good_job
                     solid_queue].freeze

        def initialize(selection)
          @selection = selection
          @files = FileCounts.by_endpoint(selection.profile.stats)
          marks = selection.events.all.select { |entry| KINDS.include?(entry.kind) }
          @counts = marks.group_by { |entry| names(entry.labels) }.transform_values { |list| list.sum(&:count) }
          @totals = marks.group_by(&:kind).transform_values { |list| list.sum(&:count) }
        end

        # Equal for the entries of units that cannot be told apart. Nil for one outside any, such as a poller's.
        def key(entry)
          names = names(entry.labels)
          return names if names.any?
          return { "request" => "" } if @totals.key?("request") && served[entry.row]

          names if whole_run?(entry)
        end

        # Where no unit is marked with just these names, any of its kind may be the one.
        def count(key) = @counts[key] || @totals[noun(key)] || @files[(key["request"] || key["job"]).to_s]
        def noun(key) = (KINDS & key.keys).last || "run"

        private

        # A job may have its class as its endpoint too.
        def names(labels)
          names = labels.slice(*KINDS)
          endpoint = labels["endpoint"] unless names.key?("job")
          endpoint ? names.merge("request" => endpoint) : names
        end

        # A script is one unit of work, and so is the file of a request that has no endpoint.
        def whole_run?(entry)
          return false if @totals.any?
          return true if @selection.profile.stats.key?(:queries)

          entry.labels.fetch("thread_name", "main") == "main" && !served[entry.row]
        end

        def served = @served ||= @selection.rows_under { |code| SERVERS.include?(code.origin.name) }
      end
    end
  end
end
