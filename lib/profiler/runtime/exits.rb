# frozen_string_literal: true

module Profiler
  # Ends sampling before the VM goes, and writes the recordings that have an `out:` and were never stopped.
  #
  # That is done in a finalizer, which Ruby runs after every at_exit block, whichever was registered first. Test
  # runners do all their work in such a block.
  module Exits
    @unfinished = {} #: Hash[Recording, bool]

    class << self
      def watch
        @watch ||= Object.new.tap do |sentinel|
          at_exit { settle }
          ObjectSpace.define_finalizer(sentinel, finalizer)
        end
      end

      # One that samples memory ends in at_exit: by the time of the finalizers, Ruby has removed its hook.
      def add(recording, memory:) = @unfinished[recording] = memory
      def remove(recording) = @unfinished.delete(recording)

      # For when the program's own exception, or its exit status, matters more than ours.
      def stop_without_raising(recorder)
        recorder.stop
      rescue StandardError, NoMemoryError => e
        warn "profiler: could not write the profile: #{e.message}"
      end

      private

      def finalizer = ->(_id) { finish }

      # By the time of the finalizer the other threads are gone, and their stacks with them.
      def settle
        @unfinished.to_a.each { |recording, memory| memory ? stop_without_raising(recording) : recording.totals }
      end

      def finish
        @unfinished.to_a.each { |recording, _| stop_without_raising(recording) }
      ensure
        Sampler.shut_down
      end
    end
  end
  private_constant :Exits
end
