# frozen_string_literal: true

module Profiler
  # What this Ruby and this kernel can do, and the refusal of options that need more.
  module Support
    SHARED_NATIVE_THREADS = RUBY_DESCRIPTION.include?("+MN")
    NEEDS_PERF = [%i[ticks perf], %i[native kernel]].freeze
    LINUX_ONLY = [*NEEDS_PERF, %i[ticks monotonic], [:native, true]].freeze

    class << self
      def features
        @features ||= Sampler::FEATURES.merge(native_lines: Sampler.native_lines?, perf_ticks: Sampler.perf?,
                                              kernel_frames: Sampler.kernel_frames?).freeze
      end

      # Raises UnsupportedError, or makes up for what Ruby lacks.
      def check(options)
        reason = Extension.refusal || left_out(options) || refusal(options)
        raise UnsupportedError, reason if reason

        Heritage.install if options[:threads] == :current && !Sampler::FEATURES[:fiber_storage]
        watch_ractors(options)
      end

      private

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

      def refusal(options)
        if SHARED_NATIVE_THREADS
          "M:N threads have no clocks or timers of their own; unset RUBY_MN_THREADS"
        elsif options[:capture] == :signal && !Sampler::FEATURES[:signal_capture]
          "capture: :signal needs Ruby 3.3 or newer, whose frames are whole at any moment"
        elsif options[:native] == :kernel && !Sampler.kernel_frames?
          "native: :kernel needs the sysctls kernel.perf_event_paranoid at 1 or less and kernel.kptr_restrict " \
            "at 0, or the capabilities CAP_PERFMON and CAP_SYSLOG"
        end
      end

      def watch_ractors(options)
        present = Ractor.count > 1
        if present && (options[:allocations] || options[:heap]) && !Sampler::FEATURES[:allocations_with_ractors]
          raise UnsupportedError, "sampling allocations beside Ractors crashes this Ruby; it needs Ruby 4.0"
        end

        @wrapped ||= Ractor.singleton_class.prepend(Ractors)
        Sampler.note_ractors(present)
      end
    end

    # Takes the hooks off before they can crash a new Ractor. Only the main one may call the sampler.
    module Ractors
      def new(...)
        Sampler.note_ractors(true) if Ractor.current == Ractor.main
        super
      end
    end

    # Without fiber storage, nothing tells a new thread which one started it.
    module Heritage
      def self.install
        Thread.prepend(self)
        Thread.singleton_class.prepend(Starters)
      end

      def initialize(...)
        Scope.pass_to(self)
        super
      end

      # These do not call #initialize.
      module Starters
        def start(...) = Scope.pass_to(super)
        def fork(...) = Scope.pass_to(super)
      end
    end
  end
  private_constant :Support
end
