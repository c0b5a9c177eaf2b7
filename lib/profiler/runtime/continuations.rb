# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Closes the `with_labels` blocks that a continuation jumps out of. From Ruby 3.4, no `ensure` runs for those.
  module Continuations
    # For Kernel and its singleton class.
    module Capture
      def callcc
        unprofiled_callcc do |continuation|
          continuation.instance_variable_set(:@profiler_moment, Scope.moment)
          yield continuation
        end
      end
    end

    # For Continuation. One that was made before these hooks is older than every block that could be left.
    module Jump
      def call(*values)
        Scope.leave_blocks_since(@profiler_moment || Continuations.watched_since)
        unprofiled_call(*values)
      end
      alias [] call
    end

    class << self
      attr_reader :watched_since

      def watch
        return unless Kernel.respond_to?(:callcc)

        @watched_since = Scope.moment
        [Kernel, Kernel.singleton_class].each { |owner| Wrap.install(owner, Capture) }
        Wrap.install(Object.const_get(:Continuation), Jump)
      end
    end
  end
  private_constant :Continuations
end
