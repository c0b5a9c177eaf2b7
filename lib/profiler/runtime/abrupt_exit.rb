# frozen_string_literal: true

module Profiler
  # Runs blocks before `exit!`, which skips at_exit and finalizers. Resque and others end each forked child with it.
  module AbruptExit
    # The process ends whatever the blocks raise.
    module Hook
      def exit!(...)
        AbruptExit.announce
      ensure
        super
      end
    end

    # Kernel#exit! is private, so what stands in front of it must be too.
    module PrivateHook
      include Hook

      private :exit!
    end

    @callbacks = []

    class << self
      # The last block given runs first, as with at_exit. It may be called in a trap handler.
      def before(&callback)
        install if @callbacks.empty?
        @callbacks.unshift(callback)
      end

      def announce = @callbacks.each(&:call)

      private

      def install
        Object.include(PrivateHook)
        [Kernel, Process].each { |owner| owner.singleton_class.prepend(Hook) }
      end
    end
  end
  private_constant :AbruptExit
end
