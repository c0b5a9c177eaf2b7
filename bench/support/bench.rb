# frozen_string_literal: true

require "rbconfig"
require_relative "series"
require_relative "table"

# What the benchmarks share. A benchmark is one script, bench/NAME.rb, which `rake bench[NAME]` runs:
#
#   # gems: stackprof puma:~>6.6
#   require_relative "support/bench"
#
#   Bench.table("Overhead") do |table|
#     cpu = Bench.interleave({ plain: -> { work }, profiled: -> { Profiler.run { work } } })
#     table.row "process CPU", cpu[:profiled] / cpu[:plain], unit: "x", at_most: 1.035
#     table.peer("stackprof") { table.row "stackprof", ... }
#   end
#
# The `gems:` comment lists what rake installs first.
module Bench
  Usage = Struct.new(:cpu, :wall, :out)

  class << self
    def table(title)
      table = Table.new(title)
      yield table
    ensure
      puts table
    end

    # Calls each variant once per round, and returns a Series for each. The order turns with every round,
    # so that drift in the machine's speed falls on all of them alike. `measure` is :cpu or :wall for the
    # seconds that a call takes, or :result for the number, or Hash of numbers, that it returns.
    def interleave(variants, rounds: 9, warmup: 1, measure: :cpu)
      results, clean = Steal.avoid { (-warmup...rounds).map { |round| play(variants, round, measure) }.drop(warmup) }
      variants.to_h { |name, _| [name, Series.of(results.map { |round| round[name] }, clean:)] }
    end

    # Seconds of CPU that the block takes in the whole process: every thread, and the kernel.
    def cpu(&block) = elapsed(Process::CLOCK_PROCESS_CPUTIME_ID, block)
    def wall(&block) = elapsed(Process::CLOCK_MONOTONIC, block)

    # Runs this Ruby in a child process, and returns its Usage: seconds of CPU and wall time, and its output.
    def ruby(*arguments, env: {})
      before = children_cpu
      out = nil
      seconds = wall { out = IO.popen([env, RbConfig.ruby, *arguments], &:read) }
      raise "ruby #{arguments.join(" ")}: #{Process.last_status}" unless Process.last_status.success?

      Usage.new(children_cpu - before, seconds, out)
    end

    # The block's value, worked out in a child process.
    def forked
      IO.popen("-", binmode: true) do |child|
        next Marshal.load(child.read) if child # rubocop:disable Security/MarshalLoad

        $stdout.write(Marshal.dump(yield))
        $stdout.flush
      rescue StandardError => e
        child ? raise : warn(e.full_message)
      end
    end

    # The comma-separated parts of a benchmark that ONLY names, or all of them.
    def chosen?(name, variable = "ONLY")
      ENV.fetch(variable, "").then { |only| only.empty? || only.split(",").any? { |part| name.include?(part) } }
    end

    def yjit? = RubyVM.const_defined?(:YJIT) && RubyVM::YJIT.enabled?
    def jit_title = yjit? ? "with YJIT" : "with no JIT"

    # Replaces this process with the same script, run with no JIT.
    def again_without_jit(*arguments)
      $stdout.flush
      exec({ "RUBYOPT" => nil }, RbConfig.ruby, $PROGRAM_NAME, *arguments)
    end

    def rounds(default) = Integer(ENV.fetch("ROUNDS", default))

    # Resident bytes of a process, now or at their highest.
    def rss(pid = Process.pid) = status_bytes(pid, "VmRSS")
    def peak_rss(pid = Process.pid) = status_bytes(pid, "VmHWM")
    def forget_peak_rss = File.write("/proc/self/clear_refs", "5")

    private

    def play(variants, round, measure)
      variants.to_a.rotate(round).to_h.transform_values do |variant|
        GC.start
        measure == :result ? variant.call : public_send(measure, &variant)
      end
    end

    def elapsed(clock, work)
      start = Process.clock_gettime(clock)
      work.call
      Process.clock_gettime(clock) - start
    end

    def children_cpu = Process.times.then { |times| times.cutime + times.cstime }
    def status_bytes(pid, field) = Integer(File.read("/proc/#{pid}/status")[/^#{field}:\s*(\d+)/, 1]) * 1024
  end
end
