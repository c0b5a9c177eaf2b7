# frozen_string_literal: true

require_relative "../runtime/caveats"
require_relative "../runtime/jit"

module Profiler
  class BlockBudget
    # Records one run of a block, with every object and event of the calling fiber and of what that starts.
    class Measurement
      # Time is of no interest, so its samples are as rare as they can be.
      OPTIONS = { threads: :current, mode: :cpu, interval: 1_000_000, max_memory: 1 << 34, max_depth: 65_536 }.freeze
      # An object's size changes as it is filled. So all are kept alive, up to this much, and weighed at the end.
      KEPT_BYTES = 256 << 20
      LOSSES = Caveats::WARNINGS.values_at(:out_of_memory, :allocations_lost, :ractor_started).freeze

      attr_reader :value, :profile, :weighed

      def initialize(limits)
        @limits = limits
        @weighs = limits.key?(:allocated_bytes)
        @retains = limits.key?(:retained)
      end

      # Returns nil, or why nothing can be recorded here.
      def run(&block)
        recording = nil # : Recording?
        refusal = Thread.handle_interrupt(UNINTERRUPTED) { attempt { recording = start } }
        return refusal unless recording

        @value = Sampler.run_block(!@retains, &block)
        forget_last_match(block) if @retains
        finish(recording)
        nil
      ensure
        recording&.__send__(:keep_alive, 0)
        recording&.discard
      end

      # The sample type of `weighed` that has the bytes allocated.
      def bytes_type = weighed.total(:alloc_space) < KEPT_BYTES ? "inuse_space" : "alloc_space"

      private

      def attempt
        yield
      rescue UnsupportedError => e
        e.message
      end

      def start
        Extension.check
        forget_earlier_tests if @limits.objects?
        Recording.start(**OPTIONS, allocations: @limits.objects? && 1, heap: @weighs || @retains,
                                   retainers: @retains && Support.walkable?,
                                   events: @limits.kinds.any? && @limits.kinds)
                 .__send__(:skip_interned).tap { |recording| recording.__send__(:keep_alive, KEPT_BYTES) if @weighs }
      end

      # Compiled code makes objects that the interpreter does not, such as a String for a Symbol in "#{}", so a count
      # would depend on which tests ran before. So would their garbage, with its finalizers and Symbols.
      def forget_earlier_tests
        JIT.retire
        prime_recursion_guards
        GC.start(full_mark: false) # Another recording's live heap holds its new objects through one.
        GC.start
      end

      # Ruby guards these against a cycle with a Hash for each fiber and method name, made at the first call.
      def prime_recursion_guards
        one, other = Array.new(2) { [[1]] }
        %i[inspect to_s hash join uniq].each { |name| one.public_send(name) }
        %i[== eql? <=>].each { |name| one.public_send(name, other) }
      end

      # A block shares $~ with the method that it is written in.
      def forget_last_match(block)
        block.binding.eval("$~ = nil", __FILE__, __LINE__) if block.source_location
      end

      def finish(recording)
        @weighed = recording.snapshot if @weighs && @retains
        recording.__send__(:keep_alive, 0) if @retains
        @profile = recording.stop
        @weighed ||= @profile
        lost = LOSSES.find { |text| @profile.stats[:warning].to_s.include?(text) }
        raise Error, "the budget cannot be checked: #{lost}" if lost && @limits.objects?
      end
    end
  end
end
