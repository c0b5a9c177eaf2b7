# frozen_string_literal: true

module Profiler
  # Starts the threads that are ours, which no profile shows.
  module Background
    def self.thread(name, &work)
      thread = Thread.new do
        Sampler.ignore_current_thread
        # A new thread inherits its creator's mask, and a masked thread would hold up the exit.
        Thread.handle_interrupt(Object => :immediate, &work) # steep:ignore
      end
      thread.name = "profiler #{name}"
      thread.thread_variable_set(:fork_safe, true) # Puma warns about other threads that it finds before a fork.
      thread
    end
  end
  private_constant :Background
end
