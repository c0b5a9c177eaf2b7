# frozen_string_literal: true

module Profiler
  # Puts into words what the sampler says went wrong, or went otherwise than asked.
  module Caveats
    WARNINGS = {
      no_timer: "some threads got no timer, so only their waits have stacks",
      signal_taken: "C code took over SIGURG, and got the ticks until the profiler took it back",
      too_many_fibers: "over 4096 fibers were suspended at once, and the waits of the rest are missing",
      out_of_memory: "memory ran out, so some samples are missing",
      allocations_lost: "Ruby stopped reporting allocations when a Ractor was collected, so some are missing",
      ractor_started: "allocations were not sampled once a Ractor had started, which would crash this Ruby",
      no_retainers: "the heap could not be walked, beside a Ractor or for want of memory, so there are no retainers",
      pauses_untimed: "Ractors kept Ruby from reporting some GC pauses, so the timeline has only estimates of those",
      no_kernel_sampler: "some threads got no perf event for kernel frames",
      ticks_lost: "some threads computed with no tick arriving, as when SIGURG is blocked or a descriptor is closed, " \
                  "so that time is (not sampled)",
      coarse_cpu_clock: "the CPU clock moves in steps here, as under gVisor, so waits get some of the CPU time of " \
                        "the code before them"
    }.freeze

    class << self
      # Replaces the sampler's own facts with `warning` and `note`.
      def add_to(facts, options)
        warnings = facts.delete(:warnings)
        note = rate_note(facts.delete(:coarse_ns), facts, options)
        facts[:warning] = WARNINGS.values_at(*warnings).join("; ") if warnings
        facts[:note] = note if note
        facts
      end

      private

      def rate_note(coarse, facts, options)
        return unless coarse || facts[:skipped_ticks] > facts[:samples] + 10

        asked = "not every #{duration(options[:interval] * 1000)}"
        return "sampled less often than asked, #{asked}: most ticks were skipped, to bound the cost" unless coarse

        "sampled every #{duration(coarse)}, #{asked}, #{timer_reason(options)}"
      end

      def timer_reason(options)
        return "which is the finest that the CPU timer can do" if options[:ticks] == :cpu
        return "on the CPU timer, since perf is not available here (see `profiler doctor`)" unless perf?

        "on threads that got the CPU timer, as those that switch often do (ticks: :perf keeps the full rate)"
      end

      def perf? = @perf.nil? ? @perf = Sampler.perf? : @perf
      def duration(nanoseconds) = format("%g ms", nanoseconds / 1e6)
    end
  end
  private_constant :Caveats
end
