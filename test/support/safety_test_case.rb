# frozen_string_literal: true

require_relative "sampler_test_case"

# Tests of what the profiler must never do to a program. Their scripts have EVERYTHING, the costliest options.
class SafetyTest < SamplerTest
  EVERYTHING = { interval: 100, timeline: true, allocations: true, heap: true, gc: :inline,
                 native: Profiler.features[:native_frames] }.freeze
  PRELUDE = <<~RUBY.freeze
    EVERYTHING = #{EVERYTHING}
    Thread.report_on_exception = false
    def perf_events = Dir.glob("/proc/self/fd/*").count { (File.readlink(_1) rescue "").include?("perf_event") }
    def tick_timers = File.read("/proc/self/timers").scan("signal: #{Signal.list["URG"]}/").size
  RUBY

  BUILDING = Mutex.new

  # No test here depends on the clock.
  parallelize_me!

  def shared_library(...) = BUILDING.synchronize { super }
  def told(script, **options) = super(PRELUDE + script, rlimit_core: 0, **options)

  # To be both preloaded and required.
  def shim = shared_library("failing_memory.c", File.join(BUILDS, "failing_memory.so"))
end
