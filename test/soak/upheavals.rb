# frozen_string_literal: true

# Hazards that a process cannot undo, so each is met in a fork of it, where the recordings go on. Part of Hazards.
module Upheavals
  PASSED = 7

  def forking
    apart do
      garbage
      Profiler::Recording.start(**@options.call).tap { arithmetic }.stop if @options && heads?
    end
  end

  def replacing_the_program
    probe = "test -z \"$(cat /proc/self/timers)\" && exit #{PASSED}"
    apart { arithmetic || exec(probe) }
  end

  def daemons
    IO.pipe do |reader, writer|
      apart(0) do
        Process.daemon(true, true)
        garbage
        writer.syswrite("ran")
      end
      same("ran") { reader.read(3) }
    end
  end

  def no_descriptors
    apart do
      Process.setrlimit(:NOFILE, @random.rand(0..20))
      threads
      garbage
    end
  end

  # As some daemons do, and with other files then under the same numbers.
  def closed_descriptors
    apart do
      numbers = Dir.glob("/proc/self/fd/*").select { File.symlink?(_1) && File.readlink(_1).include?("perf_event") }
      files = numbers.map { IO.for_fd(Integer(File.basename(_1)), "r+").reopen(File.open(File::NULL, "r+")) }
      threads
      files.each { |file| same(1) { file.syswrite("x") } }
    end
  end

  def no_timers
    apart do
      %i[NOFILE SIGPENDING].each { |resource| Process.setrlimit(resource, 0) }
      threads
    end
  end

  def signal_takeover
    apart do
      trap("URG", heads? ? proc { count 10 } : %w[IGNORE SYSTEM_DEFAULT].sample(random: @random))
      moving_environments
      threads
    end
  end

  def ractors
    apart do
      GC.auto_compact = false
      all = Array.new(2) { Ractor.new { Array.new(20) { Array.new(500, &:to_s).size }.sum } }
      garbage
      same(20_000) { all.sum { |ractor| ractor.respond_to?(:value) ? ractor.value : ractor.take } }
    end
  end

  private

  def apart(status = PASSED)
    pid = fork do
      yield
      exit!(PASSED)
    rescue StandardError => e
      warn e.full_message
      exit!(1)
    end
    same(status) { Process.wait2(pid).last.then { _1.exitstatus || _1 } }
  end
end
