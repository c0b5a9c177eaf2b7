# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Lets the program trap SIGURG, which carries the ticks, as if nothing else used it. `trap` would otherwise put Ruby's
  # handler in place of ours, and run the program's block for every tick.
  module TickSignal
    NUMBER = Signal.list.fetch("URG")
    NAME = /\A(?:SIG)?URG\z/

    # For Kernel and Signal, and their singleton classes.
    module Hook
      def trap(*arguments, &handler)
        return unprofiled_trap(*arguments, &handler) unless TickSignal.named_by?(arguments.first)

        Sampler.lending_signal { unprofiled_trap(*arguments, &handler) }
      end
    end

    class << self
      def watch
        @watch ||= [Kernel, Signal].each { |owner| [owner, owner.singleton_class].each { Wrap.install(_1, Hook) } }
      end

      def named_by?(signal)
        name = signal.is_a?(Symbol) ? signal.name : String.try_convert(signal)
        name ? NAME.match?(name.b) : NUMBER.equal?(signal)
      end
    end
  end
  private_constant :TickSignal
end
