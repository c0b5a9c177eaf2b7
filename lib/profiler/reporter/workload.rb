# frozen_string_literal: true

require_relative "../profile/file_counts"

module Profiler
  module Reporter
    # How much work a profile holds: its files, and its requests, jobs or other events. A filter on stacks, or on a
    # label that only part of a request has, chooses what is measured and leaves the number of requests alone.
    class Workload
      # A job is to a worker what a request is to a server.
      KINDS = { "request" => %w[request job] }.freeze

      def initialize(selection)
        @selection = selection
        @stats = selection.profile.stats
      end

      def files = FileCounts.total(@stats)

      # `word` is "file" or a kind of event.
      def count(word)
        return files if word == "file"

        sum = by_endpoint(word).values.sum
        marks(word).any? ? sum : [sum, files].min
      end

      # Endpoint, or nil => count.
      def by_endpoint(word)
        marks = marks(word)
        return KINDS.fetch("request").include?(word) ? own_files(word) : {} if marks.empty?

        keys = marks.flat_map { |entry| entry.labels.keys }.uniq
        marks.select { |entry| passes?(entry.labels, keys) }.group_by { |entry| entry.labels["endpoint"] }
             .transform_values { |entries| entries.sum(&:count) }
      end

      # Older files do not say whether each is of one request.
      def guessed? = marks("request").empty? && !@stats.keys.intersect?(%i[requests queries options])

      private

      def marks(word) = @selection.events.all.select { |entry| KINDS.fetch(word, [word]).include?(entry.kind) }

      # The middleware and the job hooks write a file for each.
      def own_files(word)
        return {} unless guessed? || @stats.key?(:requests) || @stats.key?(:queries)

        counts = FileCounts.by_endpoint(@stats)
        sets = @selection.labels.select { |set| set.key?(word == "job" ? "job" : "endpoint") }
        sets.select { |set| passes?(set, %w[endpoint job]) }.to_h { [_1["endpoint"], counts[_1["endpoint"].to_s]] }
      end

      def passes?(labels, keys)
        @selection.query.label_patterns.slice(*keys - [Events::KIND]).all? do |key, patterns|
          patterns.any? { |pattern| pattern.match?(labels[key].to_s) }
        end
      end
    end
  end
end
