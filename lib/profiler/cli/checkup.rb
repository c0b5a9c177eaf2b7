# frozen_string_literal: true

require "stringio"
require_relative "../recording"
require_relative "checkup/linux"
require_relative "checkup/ruby_version"

module Profiler
  module CLI
    # What `profiler doctor` finds out.
    class Checkup
      # `text` says how it works, or why not.
      Finding = Struct.new(:topic, :works, :text, :fix)

      SECONDS = 0.1
      ASKED_RATE = 1_000_000 / Options::DEFAULTS.fetch(:interval)
      SOURCES = { perf: "perf", cpu: "the CPU timer", portable: "a timer thread" }.freeze

      def initialize
        @features = Profiler.features
      end

      # The first says whether anything can be recorded.
      def findings
        profile = trial
        stats = profile.stats
        kernel = Sampler::PORTABLE ? [] : Linux.new(@features).findings #: Array[Finding]
        [recording(profile), ticks(stats), *kernel, native, jit, *RubyVersion.findings(@features)]
      rescue Error => e
        reason, fix = e.message.split(/\. (?=[A-Z])/, 2)
        [Finding.new("Recording", false, reason.to_s, fix)]
      end

      private

      # Through the file format and back, which tries the libraries too.
      def trial
        recording = Recording.start
        begin
          compute
        ensure
          profile = recording.stop
        end
        Profiler.load(StringIO.new(profile.to_pprof))
      end

      def compute
        finish = cpu_time + SECONDS
        20_000.times { |number| number * number } while cpu_time < finish
      end

      def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

      def recording(profile)
        tables = Tables.of(profile)
        seen = tables.functions.compact.any? { |name, _file, _line| name.end_with?("#compute") }
        cpu = tables.row_values(tables.column("cpu").to_i).compact.sum / 1_000_000
        text = "a trial gave #{profile.stats[:samples]} samples in #{cpu} ms of CPU time"
        text = [text, *("none shows the code that ran" unless seen), *Stats.warnings(profile.stats)].join("; ")
        Finding.new("Recording", seen, text, ("see that nothing blocks SIGURG, which carries the ticks" unless seen))
      end

      def ticks(stats)
        source = stats[:tick_source]
        rate = stats[:rate].to_i
        text = "#{SOURCES.fetch(source, source)}: #{rate} a second of CPU time, of #{ASKED_RATE} asked for"
        return Finding.new("Ticks", true, text) if rate >= ASKED_RATE * 0.7

        fix = source == :cpu ? "allow perf: this timer runs at the kernel's tick" : "try a less busy machine"
        Finding.new("Ticks", false, "#{text}. Totals stay right, from fewer samples", fix)
      end

      def native
        if !@features[:native_frames]
          Finding.new("Native frames", false, "this is the portable build, which has no `native:`",
                      "record on Linux, with the gem installed without --enable-portable")
        elsif !@features[:native_stacks]
          Finding.new("Native frames", false, "`native: true` shows only the interrupted function",
                      "install the gem with GCC 12 and glibc 2.35 or newer")
        elsif !@features[:native_lines]
          Finding.new("Native frames", false, "only exported functions have names, since there is no libdw",
                      "`apt install libdw-dev` (elfutils-devel elsewhere), and install the gem again")
        else
          Finding.new("Native frames", true, "whole stacks, with names and lines from libdw")
        end
      end

      def jit
        present = %w[YJIT ZJIT].select { |name| RubyVM.const_defined?(name, false) }
        active = present.find { |name| RubyVM.const_get(name).enabled? }
        if active.nil?
          Finding.new("JIT", true, present.empty? ? "this Ruby has none" : "none is on in this process")
        elsif @features[:signal_capture]
          Finding.new("JIT", true, "#{active} is on; its code stays compiled, and samples in it are marked")
        else
          Finding.new("JIT", false, "#{active} is on, and each tick throws a long loop out of its code",
                      "use Ruby 3.3 or newer")
        end
      end
    end
  end
end
