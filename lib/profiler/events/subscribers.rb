# frozen_string_literal: true

require_relative "sql"

module Profiler
  module EventSources
    # Turns one of Active Support's notifications into an event. It stays subscribed, since Rails' list of subscribers
    # is not made to change while requests run; from Rails 7.1 on, `silenced?` keeps it from being called.
    #
    # Nothing here rescues, which could swallow a Timeout. So a name must be made from any payload without raising.
    class Subscriber
      CACHE_OPERATIONS = %w[read read_multi write write_multi delete delete_multi delete_matched exist? increment
                            decrement].freeze

      class << self
        def subscribe_all(notifications)
          file = new(:initializer) { |payload| after(payload[:initializer], "/config/", "config/") }
          factory = new(:factory) { |payload| "#{payload[:strategy]} #{payload[:name]}" }
          { "sql.active_record" => Query.new, "load_config_initializer.railties" => file,
            "factory_bot.run_factory" => factory, **views, **caches, **jobs }
            .each { |name, subscriber| notifications.subscribe(name, subscriber) }
        end

        private

        def views
          view = new(:view) { |payload| view_name(payload[:identifier] || "(collection)") }
          %w[template partial collection layout].to_h { |kind| ["render_#{kind}.action_view", view] }
        end

        def view_name(path) = after(path, path.to_s.include?("/app/views/") ? "/app/views/" : "/views/")

        def after(path, folder, prefix = "")
          _, found, rest = path.to_s.rpartition(folder)
          found.empty? ? rest : prefix + rest
        end

        def caches = CACHE_OPERATIONS.to_h { |operation| ["cache_#{operation}.active_support", Cache.new(operation)] }

        def jobs
          one = new(:enqueue) { |payload| payload[:job].class.to_s }
          many = new(:enqueue) { |payload| payload[:jobs].to_a.map { |job| job.class.to_s }.uniq.sort.join(", ") }
          { "enqueue.active_job" => one, "enqueue_at.active_job" => one, "enqueue_all.active_job" => many }
        end
      end

      # The block makes the event's name from a payload, or nil to leave it out.
      def initialize(kind, &namer)
        @kind = kind
        @namer = namer
      end

      def silenced?(_notification) = !Event.wanted?(@kind)

      def start(_notification, _id, payload)
        name = name_of(payload) if Event.wanted?(@kind) && payload.is_a?(Hash)
        Event.enter(@kind, name, payload) if name
      end

      def finish(_notification, _id, payload) = Event.leave(payload, nil, false)

      private

      def name_of(payload) = @namer&.call(payload)
    end

    # Active Record's queries, but for those that Rails leaves out of its log too.
    class Query < Subscriber
      UNLOGGED = %w[SCHEMA EXPLAIN].freeze

      def initialize = super(:sql)

      def finish(_notification, _id, payload) = Event.leave(payload, nil, payload.is_a?(Hash) && payload[:cached])

      # How a query of load_async arrives: afterwards, where its result is first used.
      def publish_event(event)
        name = name_of(event.payload) if Event.wanted?(:sql)
        Event.ran_async(:sql, name, [(event.duration * 1e6).round, 0].max, event.payload[:cached]) if name
      end

      private

      def name_of(payload)
        connection = payload[:connection]
        adapter = connection.adapter_name if connection.respond_to?(:adapter_name)
        SQL.shape(payload[:sql], adapter) unless UNLOGGED.include?(payload[:name])
      end
    end

    # Whether a read was a hit is known only at its end.
    class Cache < Subscriber
      def initialize(operation)
        super(:cache)
        @operation = operation
        @hit = "#{operation} hit".freeze
        @miss = "#{operation} miss".freeze
      end

      def finish(_notification, _id, payload) = Event.leave(payload, (outcome(payload) if payload.is_a?(Hash)), false)

      private

      def name_of(_payload) = @operation

      def outcome(payload)
        return payload[:hit] ? @hit : @miss if payload.key?(:hit)

        hits, keys = payload.values_at(:hits, :key)
        (hits.size < keys.size ? @miss : @hit) if hits.is_a?(Array) && keys.is_a?(Array)
      end
    end
  end
end
