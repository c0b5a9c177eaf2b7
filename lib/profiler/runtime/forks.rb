# frozen_string_literal: true

module Profiler
  # Carries the sampler, and whatever else asks, into the child of a fork.
  module Forks
    # Process.daemon forks without calling Process._fork.
    module Hooks
      def _fork
        Sampler.before_fork
        super.tap { |pid| Forks.in_child if pid.zero? }
      end

      def daemon(...)
        Sampler.before_fork
        super.tap { Forks.in_child }
      end
    end

    @callbacks = []

    class << self
      def watch
        @watch ||= Process.singleton_class.prepend(Hooks)
      end

      # The block runs in every later child, once the sampler is going again. It must not raise.
      def after(&callback)
        watch
        @callbacks << callback
        nil
      end

      def in_child
        Sampler.after_fork
        @callbacks.each(&:call)
      end
    end
  end
  private_constant :Forks
end
