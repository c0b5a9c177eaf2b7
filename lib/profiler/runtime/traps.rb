# frozen_string_literal: true

module Profiler
  # A trap handler can neither load code nor take a lock, but a thread that it waits for can.
  module Traps
    # A signal may have come in the middle of a `require`, so a wait for code must have an end.
    LOAD_SECONDS = 10

    class << self
      def inside?
        Thread::Mutex.new.synchronize { false }
      rescue ThreadError
        true
      end

      def loading(&) = outside(LOAD_SECONDS, &)

      def outside(seconds = nil)
        return yield unless inside?

        thread = Thread.new do
          [yield, nil]
        rescue StandardError, ScriptError => e
          [nil, e]
        end
        result, error = thread.join(seconds)&.value || [nil, Error.new("cannot load code in this signal handler")]
        error ? raise(error) : result
      end
    end
  end
  private_constant :Traps
end
