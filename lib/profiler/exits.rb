# frozen_string_literal: true

module Profiler
  # Ends sampling before the VM goes, and writes the recordings that have an `out:` and were never stopped.
  #
  # That is done in a finalizer, which Ruby runs after every at_exit block, whichever was registered first. Test
  # runners do all their work in such a block.
  module Exits
    @unfinished = {}.compare_by_identity

    class << self
      def watch
        @watch ||= Object.new.tap do |sentinel|
          at_exit { settle }
          ObjectSpace.define_finalizer(sentinel, finalizer)
        end
      end

      def add(recording) = @unfinished[recording] = true
      def remove(recording) = @unfinished.delete(recording)

      private

      def finalizer = proc { finish }

      # By the time of the finalizer the other threads are gone, and their stacks with them.
      def settle = @unfinished.keys.each(&:totals)

      def finish
        @unfinished.keys.each do |recording| # rubocop:disable Style/HashEachMethods -- stopping removes it
          recording.stop
        rescue StandardError => e
          warn "profiler: could not write the profile: #{e.message}"
        end
      ensure
        Sampler.shut_down
      end
    end
  end
  private_constant :Exits
end
