# frozen_string_literal: true

# The ways in that need no call to Profiler.start. Each is loaded on first use.
module Profiler
  autoload :RakeTask, File.expand_path("rake_task", __dir__.to_s)
  autoload :SidekiqMiddleware, File.expand_path("sidekiq_middleware", __dir__.to_s)

  # Lets `profiler dump` and `rake profiler:dump`, run by the same user, reach this process and its later forks.
  # Raises Profiler::Error if it cannot.
  def self.listen
    require_relative "listen/listener"
    Listener.start
    nil
  end

  unless ENV.fetch("PROFILER_LISTEN", "").empty?
    require_relative "listen/listener"
    Listener.start_from_env
  end
end

require_relative "railtie" if defined?(Rails::Railtie)
