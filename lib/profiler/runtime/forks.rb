# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Carries the sampler, and whatever else asks, into the child of a fork.
  module Forks
    # Process.daemon forks without calling Process._fork.
    module Hooks
      def _fork
        Sampler.before_fork
        unprofiled__fork.tap { |pid| Forks.in_child if pid.zero? }
      end

      def daemon(...)
        Forks.daemonizing do
          Sampler.before_fork
          unprofiled_daemon(...).tap { Forks.in_child }
        end
      end
    end

    @callbacks = []

    class << self
      def watch = Wrap.install(Process.singleton_class, Hooks)

      # The block runs in every later child, once the sampler is going again. It must not raise.
      def after(&callback)
        watch
        @callbacks << callback
        nil
      end

      # The block is given a Proc that does what Process.daemon does.
      def around_daemon(&callback)
        watch
        @around_daemon = callback
      end

      def daemonizing(&daemon)
        callback = @around_daemon if Ractor.current == Ractor.main
        callback ? callback.call(daemon) : yield
      end

      def in_child
        return unless Sampler.main_ractor?

        Sampler.after_fork
        @callbacks.each(&:call)
      end
    end
  end
  private_constant :Forks
end
