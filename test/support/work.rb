# frozen_string_literal: true

# Work of a known kind for profiled children. It is measured on the CPU clock, so a busy machine changes nothing.
module Work
  # With no profiler loaded, this Ruby can free a live object when YJIT compiles while another Ractor collects.
  YJIT_BREAKS_RACTORS = RUBY_VERSION.start_with?("3.4.") && defined?(RubyVM::YJIT) && RubyVM::YJIT.enabled?

  module_function

  def linux_build? = Profiler.features[:native_frames]
  def now = Process.clock_gettime(Process::CLOCK_MONOTONIC, :nanosecond)
  def cpu_now = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID, :nanosecond)

  # Seldom reads the CPU clock. That is a system call, where perf does not tick, and on a busy machine it ends the
  # thread's turn before the kernel's tick, on which the CPU timer depends.
  def spin(seconds)
    stop = cpu_now + (seconds * 1e9).ceil
    while (left = stop - cpu_now).positive?
      due = now + left
      count(5000) while now < due
    end
  end

  def count(limit)
    index = 0
    index += 1 while index < limit
  end

  def churn(seconds)
    stop = cpu_now + (seconds * 1e9).ceil
    while (left = stop - cpu_now).positive?
      due = now + left
      Array.new(2000) { "x" * 50 } while now < due
    end
  end

  # A sample of the caller's stack, with no wait for a timer. It takes the thread's time since the last one.
  def tick = Profiler.const_get(:Sampler).tick

  def descend(depth, &) = depth <= 1 ? yield : descend(depth - 1, &)

  # The block's wall and CPU nanoseconds.
  def clocked
    wall = now
    cpu = cpu_now
    yield
    { wall: now - wall, cpu: cpu_now - cpu }
  end

  # Sends values to the test. A Profile arrives as a Pprof that also has its stats.
  def tell(**values)
    pack = lambda do |value|
      next value.map(&pack) if value.is_a?(Array)

      value.is_a?(Profiler::Profile) ? { pprof: value.to_pprof, stats: value.stats } : value
    end
    File.binwrite("told", Marshal.dump(values.transform_values(&pack)))
  end
end
