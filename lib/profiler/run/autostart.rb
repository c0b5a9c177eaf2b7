# frozen_string_literal: true

require_relative "../runtime/log"
require_relative "host_warnings"
require_relative "process_recorder"

module Profiler
  # What `require "profiler/autostart"` does. Whatever goes wrong is one line of warning, and the program runs.
  module Autostart
    CONTINUOUS = %w[PROFILER_SERVER_ADDRESS PROFILER_APPLICATION_NAME PROFILER_DIRECTORY].freeze

    # Holds the last warning, so that each child process does not repeat it.
    WARNED = "PROFILER_SESSION_WARNED"

    class << self
      def call
        keep_real_files
        share_load_path
        watch_for_rails
        continuous = CONTINUOUS.any? { |name| !ENV.fetch(name, "").empty? }
        attempt { Continuous.send(:start_from_env) } if continuous
        attempt { record(continuous || (defined?(Listener) && Listener.listening?)) }
      end

      private

      def attempt
        yield
      rescue *Log::FAULTS => e
        message = e.message.delete("\0")
        Log.new.once(:start, "not profiling: #{message}") unless ENV.fetch(WARNED, "").b == message.b
        ENV[WARNED] = message
      end

      # A process that was told to upload or to listen records its whole run only if it has somewhere to put it.
      def record(other_purpose)
        session = Session.inherited_from(ENV)
        return if other_purpose && session.nil? && ENV.fetch("PROFILER_OUT", "").empty?

        session&.markers&.started
        start(session, { events: true, **Options.from_env })
      end

      def start(session, options)
        recording = Recording.start(**Options.for_output(options, session&.out || options[:out]).except(:out))
        session ||= Session.create(options[:out])
        session.resume if session.owner?
        ENV.update(session.variables)
        disable_spring
        at_exit { HostWarnings.call($!) } # rubocop:disable Style/SpecialGlobalVars -- English is a gem
        memory = options.values_at(:allocations, :heap, :retainers).any?
        recorder = ProcessRecorder.new(session, recording).watch(memory:)
      ensure
        recording&.discard unless recorder
      end

      # Its binstubs would hand the work to a server that is not recorded.
      def disable_spring
        ENV["DISABLE_SPRING"] = "1" if ENV.fetch("DISABLE_SPRING", "").empty?
      end

      # FakeFS replaces the top-level constants, and a test suite may leave it on. Our code finds these first.
      def keep_real_files
        %i[File Dir IO].each do |name|
          Profiler.const_set(name, Object.const_get(name))
          Profiler.private_constant(name)
        end
      end

      # Bundler hides a gem that is not in the Gemfile: from child processes, and from this one by taking one
      # copy of its folders off the load path. With them gone, a Gemfile's own copy would be loaded over this one.
      def share_load_path
        $LOAD_PATH.concat(Session.load_path)
        ENV["RUBYLIB"] = Session.rubylib
      end

      # The gem is loaded before Rails here, so the app's own `require "profiler"` will do nothing.
      def watch_for_rails
        RailsWatch.start { Log.new.guard("load the Railtie") { require_relative "../railtie" } }
      end
    end
  end
  private_constant :Autostart
end
