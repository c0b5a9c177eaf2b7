# frozen_string_literal: true

# The ways in that need no call to Profiler.start. Each is loaded on first use.
module Profiler
  autoload :RakeTask, File.expand_path("rake_task", __dir__.to_s)
  autoload :SidekiqMiddleware, File.expand_path("sidekiq_middleware", __dir__.to_s)

  # Lets `profiler dump`, `profiler stacks` and their kin, run by the same user, reach this process and its forks.
  # Raises Profiler::Error if it cannot.
  def self.listen
    require_relative "listen/listener"
    Listener.start
    nil
  end

  # What every thread of this process is doing now: the rows that `profiler stacks --json` prints as "threads".
  def self.stacks
    Extension.check
    Traps.loading { require_relative "listen/thread_dump" }
    ThreadDump.take.threads.map(&:to_row)
  end

  unless ENV.fetch("PROFILER_LISTEN", "").empty?
    require_relative "listen/listener"
    Listener.start_from_env
  end
end

require_relative "railtie" if defined?(Rails::Railtie)
