# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Calls back at `exit!` and `exec`, which skip at_exit and finalizers. Resque and others end each forked child with
  # the first. A method is wrapped only once something asks for it. Only the main Ractor can reach the callbacks.
  module AbruptExit
    # The process ends whatever the callbacks raise.
    module ExitHook
      def exit!(...)
        AbruptExit.exiting if Ractor.current == Ractor.main
      ensure
        unprofiled_exit!(...)
      end
    end

    # It returns only by raising.
    module ExecHook
      def exec(...)
        return unprofiled_exec(...) unless Ractor.current == Ractor.main

        AbruptExit.executing { unprofiled_exec(...) }
      end
    end

    @before_exit = {}

    class << self
      # Keeps one block for each owner. The last runs first, as with at_exit. It may be called in a trap handler.
      def before_exit(owner, &callback)
        @before_exit[owner] = callback
        install(ExitHook)
      end

      # The block is given a Proc that does the exec.
      def around_exec(&callback)
        @around_exec = callback
        install(ExecHook)
      end

      def exiting = @before_exit.values.reverse_each(&:call)
      def executing(&exec) = @around_exec.call(exec)

      private

      # Ruby defines each of the two methods three times.
      def install(hook)
        [Kernel, Kernel.singleton_class, Process.singleton_class].each { |owner| Wrap.install(owner, hook) }
      end
    end
  end
  private_constant :AbruptExit
end
