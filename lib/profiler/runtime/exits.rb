# frozen_string_literal: true

module Profiler
  # Ends sampling before the VM goes, and saves the recordings that were never stopped.
  #
  # That is done in a finalizer, which Ruby runs after every at_exit block, whichever was registered first. Test
  # runners do all their work in such a block.
  module Exits
    Unfinished = Struct.new(:recording, :memory, :save)

    @unfinished = {}
    @armed = {}

    class << self
      def watch
        @watch ||= Object.new.tap do |sentinel|
          at_exit { read_threads }
          ObjectSpace.define_finalizer(sentinel, finalizer)
        end
      end

      # At the end, the recording is stopped, or the block is called to do so.
      def add(recording, memory:, &save)
        @unfinished[recording] = Unfinished.new(recording, memory, save || -> { stop_without_raising(recording) })
      end

      def remove(recording) = @unfinished.delete(recording)

      # Like at_exit, unless the owner has a block waiting already. One that is added by a later block still runs.
      def at_exit_once(owner)
        return if @armed[owner]

        @armed[owner] = true
        at_exit { yield if @armed.delete(owner) }
      end

      # For when the program's own exception, or its exit status, matters more than ours.
      def stop_without_raising(recorder)
        recorder.stop
      rescue StandardError, NoMemoryError => e
        warn "profiler: could not write the profile: #{e.message}"
      end

      private

      def finalizer = ->(_id) { finish }

      # By the time of the finalizer the other threads are gone, and their stacks with them. So are the allocation
      # hook and the weak references, so a recording of memory ends here.
      def read_threads
        @unfinished.dup.each_value { |entry| entry.memory ? entry.recording.finish : entry.recording.totals }
      end

      def finish
        @unfinished.dup.each_value { |entry| entry.save.call }
      ensure
        Sampler.shut_down
      end
    end
  end
  private_constant :Exits
end
