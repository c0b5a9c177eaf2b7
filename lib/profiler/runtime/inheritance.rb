# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Carries a fiber's labels, and the recordings that follow it, to other threads that work for it.
  module Inheritance
    # For Thread. Without fiber storage, nothing tells a new thread which one started it.
    module NewThread
      def initialize(...)
        Scope.pass_to(self)
        unprofiled_initialize(...)
      end
    end

    # For Thread's singleton class. These do not call #initialize.
    module StartedThread
      def start(...) = Scope.pass_to(unprofiled_start(...))
      def fork(...) = Scope.pass_to(unprofiled_fork(...))
    end

    # For concurrent-ruby's pools, which run ActionController::Live, load_async and futures. A pool that is full may run
    # the task on the thread that posts it.
    module Pool
      def post(*arguments, &task)
        scope = Scope.current
        return unprofiled_post(*arguments, &task) unless scope && task

        poster = Thread.current
        unprofiled_post(*arguments) do |*given|
          Thread.current.equal?(poster) ? task.call(*given) : scope.work { task.call(*given) }
        end
      end
    end

    class << self
      def watch_threads
        Wrap.install(Thread, NewThread)
        Wrap.install(Thread.singleton_class, StartedThread)
      end

      # Does nothing until the program has loaded the library.
      def watch_pools
        return if @pools || !defined?(::Concurrent::RubyExecutorService)

        Wrap.install(@pools = ::Concurrent::RubyExecutorService, Pool)
      end
    end
  end
  private_constant :Inheritance
end
