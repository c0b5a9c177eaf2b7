# frozen_string_literal: true

require_relative "sql"

module Profiler
  module EventSources
    # For the libraries that publish no notification. All but Redis are for Wrap. Those that a budget can meet take no
    # `*rest`, whose Array would count as the caller's.
    module Hooks
      # For Net::HTTP. With no connection, the method makes one and calls itself.
      module HTTP
        def request(request, body = nil, &)
          return unprofiled_request(request, body, &) unless started? && Event.wanted?(:http)

          Profiler.event(:http, "#{request.method} #{address}") { unprofiled_request(request, body, &) }
        end
      end

      # A middleware of redis-client. A pipeline is one round trip, and so one event.
      module Redis
        def call(command, _config)
          return super unless Event.wanted?(:redis)

          Profiler.event(:redis, Redis.verb(command)) { super }
        end

        def call_pipelined(commands, _config)
          return super unless Event.wanted?(:redis)

          Profiler.event(:redis, Redis.verb(commands.first) == "MULTI" ? "MULTI" : "PIPELINE") { super }
        end

        # A caller can pass a whole command line as its first word.
        def self.verb(command) = command.to_a.first.to_s.b[/\A[\w.]*/].to_s.upcase
      end

      # For Sequel::Database, which passes every statement through this.
      module Database
        def log_connection_yield(sql, connection, binds = nil, &)
          return unprofiled_log_connection_yield(sql, connection, binds, &) unless Event.wanted?(:sql)

          shape = SQL.shape(sql, database_type)
          Profiler.event(:sql, shape) { unprofiled_log_connection_yield(sql, connection, binds, &) }
        end
      end

      # For Rails::Initializable::Initializer.
      module Initializer
        def run(*arguments) = Profiler.event(:initializer, name) { unprofiled_run(*arguments) }
      end

      # For Minitest::Test.
      module Test
        def run = Profiler.event(:test, "#{self.class.name}##{name}") { unprofiled_run }
      end

      # For RSpec::Core::Example. One with no description gets it only by running.
      module Example
        def run(*arguments)
          name = metadata[:description].to_s.empty? ? "#{full_description.strip} (#{location})" : full_description
          Profiler.event(:test, name) { unprofiled_run(*arguments) }
        end
      end
    end
  end
end
