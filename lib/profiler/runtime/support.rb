# frozen_string_literal: true

require_relative "exits"
require_relative "forks"
require_relative "inheritance"
require_relative "jit"
require_relative "tick_signal"

module Profiler
  # What this Ruby and this kernel can do, and what they need before a recording can start.
  module Support
    SHARED_NATIVE_THREADS = RUBY_DESCRIPTION.include?("+MN")
    NEEDS_PERF = [%i[ticks perf], %i[native kernel]].freeze
    LINUX_ONLY = [*NEEDS_PERF, %i[ticks monotonic], [:native, true]].freeze

    class << self
      def features
        @features ||= Sampler::FEATURES.merge(signal_capture: signal_capture?, native_lines: Sampler.native_lines?,
                                              perf_ticks: Sampler.perf?, kernel_frames: Sampler.kernel_frames?).freeze
      end

      # Raises UnsupportedError, or installs the hooks that these options need.
      def prepare(options)
        reason = left_out(options) || refusal(options) || memory_refusal(options)
        reason ||= walk_refusal("retainers:") if options[:retainers]
        raise UnsupportedError, reason if reason

        watch_host unless @watching
        Inheritance.watch_threads if options[:threads] == :current && !Sampler::FEATURES[:fiber_storage]
        Inheritance.watch_pools
        Sampler.note_ractors(Ractor.count > 1)
      end

      # The same, for a snapshot of the heap.
      def prepare_walk
        walk_refusal("a heap snapshot")&.then { |reason| raise UnsupportedError, reason }
        Wrap.install(Ractor.singleton_class, Sampler::RactorHook)
        Sampler.note_ractors(Ractor.count > 1)
      end

      def walkable? = walk_refusal("").nil?

      private

      def watch_host
        [Forks, Exits, JIT, TickSignal].each(&:watch)
        # The allocation and GC hooks must come off before they can crash a new Ractor.
        Wrap.install(Ractor.singleton_class, Sampler::RactorHook)
        @watching = true
      end

      # What this build of the extension does not have.
      def left_out(options)
        if Sampler::PORTABLE
          option = among(options, LINUX_ONLY)
          "#{option} needs the Linux build of the gem, and this is the portable one" if option
        elsif !Sampler::BUILT_WITH_PERF && (option = among(options, NEEDS_PERF))
          "#{option} needs perf, and the gem was built without linux/perf_event.h (linux-headers, linux-libc-dev)"
        end
      end

      def among(options, pairs)
        name, value = pairs.find { |key, refused| options[key] == refused }
        "#{name}: #{value.inspect}" if name
      end

      def signal_capture?
        JIT.watch unless Extension.refusal
        Sampler.signal_capture?
      end

      def refusal(options)
        if SHARED_NATIVE_THREADS
          "M:N threads have no clocks or timers of their own; unset RUBY_MN_THREADS"
        elsif options[:capture] == :signal && !signal_capture?
          "capture: :signal beside a JIT needs Ruby 3.3 or newer, whose frames are whole at any moment"
        elsif options[:native] == :kernel && !Sampler.kernel_frames?
          "native: :kernel needs the sysctls kernel.perf_event_paranoid at 1 or less and kernel.kptr_restrict " \
            "at 0, or the capabilities CAP_PERFMON and CAP_SYSLOG"
        end
      end

      def walk_refusal(feature)
        if !Sampler::Heap::WALKABLE
          "#{feature} needs rb_objspace_reachable_objects_from, which this Ruby does not export"
        elsif !GC.stat.key?(:major_gc_count)
          "#{feature} needs Ruby's default garbage collector, since another may move objects during the walk"
        elsif Ractor.count > 1
          "#{feature} is not safe beside other Ractors, which would change the heap during the walk"
        end
      end

      def memory_refusal(options)
        return unless options[:allocations] || options[:heap]

        if Ractor.count > 1 && !Sampler::FEATURES[:allocations_with_ractors]
          "sampling allocations beside Ractors crashes this Ruby; it needs Ruby 4.0"
        elsif options[:heap] && !GC.stat.key?(:major_gc_count)
          "heap: needs Ruby's default garbage collector, since this one does not count its full collections"
        end
      end
    end
  end
  private_constant :Support
end
