# frozen_string_literal: true

require_relative "../profiler"
require_relative "runtime/abrupt_exit"
require_relative "runtime/exits"
require_relative "runtime/log"

module Profiler
  # Always-on profiling: one recording for the life of the process, flushed to Pyroscope or to a directory.
  module Continuous
    # These reopen it, which would set off its autoload again if they came first.
    require_relative "continuous/agent"
    require_relative "continuous/settings"

    # Seconds after our at_exit block at which a process that is still there counts as living on.
    RESUME_AFTER = 0.25
    private_constant :RESUME_AFTER

    @lock = Mutex.new
    @agent = @resumer = @start_error = nil
    @watching_forks = false

    class << self
      # Raises ArgumentError for a bad option, and Profiler::Error if it cannot start or already did.
      # Once started, nothing raises: see `status`. Where this install cannot record, it logs that and returns false.
      def start(**options) = launch(preload: true) { Settings.new(options) }

      # Flushes a last time, and waits up to `exit_wait` seconds for the uploads. Returns whether it was running.
      # May be called from a signal handler.
      def stop
        @resumer = nil
        running?.tap { @agent&.stop }
      end

      def running? = @agent&.running? || false

      # What has happened in this process since the last start.
      def status
        status = @agent&.status || Status.new(Log.new).to_h.merge(running: false, queued: 0)
        @start_error ? status.merge(last_error: @start_error) : status
      end

      private

      # For autostart, which may run before Bundler.setup, so no gem is loaded yet.
      def start_from_env(env = ENV) = launch(preload: false) { Settings.from_env(env) }

      def launch(preload:)
        return decline(yield) unless Profiler.supported?

        @lock.synchronize do
          raise Error, "continuous profiling is already running" if running?

          Thread.handle_interrupt(UNINTERRUPTED) do
            @agent = attempt { Agent.new(yield, preload:) }
            watch_forks
            arm_exit
          end
          true
        end
      end

      def decline(settings) # rubocop:disable Naming/PredicateMethod
        message = "could not start: #{Extension.refusal}"
        Log.new(settings.logger).once(:start, "continuous profiling #{message}") unless @start_error
        @start_error = message
        false
      end

      def attempt
        @agent = @start_error = nil
        yield
      rescue *Log::FAULTS => e
        @start_error = "could not start: #{e.message}"
        raise
      end

      def watch_forks
        Forks.after { after_fork } unless @watching_forks
        @watching_forks = true
      end

      # Only a child flushes before exit!, so only there is it wrapped.
      def after_fork
        @agent&.after_fork
        AbruptExit.before_exit(self) { @agent&.stop(abrupt: true) } if running?
      end

      def arm_exit = Exits.at_exit_once(self) { stop_at_exit }

      # Sinatra and Minitest run the whole program in an at_exit block, which may come after ours. So profiling
      # goes on if the process turns out to live on. If it does not, the thread is killed in its sleep.
      def stop_at_exit
        agent = @agent
        return unless agent && stop

        @resumer = Background.thread("exit") do
          sleep RESUME_AFTER
          @lock.synchronize { agent.resume if @resumer && agent.equal?(@agent) }
          arm_exit
        end
      rescue ThreadError
        nil
      end
    end
  end
end
