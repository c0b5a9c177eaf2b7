# frozen_string_literal: true

module Profiler
  # Empty files in a session's folder that tell whose part is missing. A process has one from its start until it has
  # handed in its part, so a process that is killed, or can no longer write, is noticed too.
  class Markers
    def initialize(folder)
      @folder = folder
    end

    # It runs in every fork, so it keeps clear of File.write, which a test may have mocked.
    def started = quietly { IO.new(IO.sysopen(path("started"), "w")).close }

    def saved = quietly { File.delete(path("started")) }

    # A rename needs neither space nor a free descriptor.
    def failed
      started
      quietly { File.rename(path("started"), path("failed")) }
    end

    def failure? = pids("failed").any?

    # One sentence for each way in which parts are missing.
    def missing
      running, lost = pids("started").partition { |pid| alive?(pid) }
      { "could not be saved" => pids("failed"), "was killed or could not be recorded" => lost,
        "is still running, and will write a file of its own" => running }.filter_map do |reason, pids|
        "the profile lacks #{processes(pids)}#{reason}" if pids.any?
      end
    end

    private

    def path(state) = File.join(@folder, "#{Process.pid}.#{state}")
    def pids(state) = Dir.glob("*.#{state}", base: @folder).map(&:to_i).sort

    def processes(pids)
      return "process #{pids.first}, which " if pids.one?

      "#{pids.size} processes (#{pids.first(5).join(", ")}#{", ..." if pids.size > 5}), each of which "
    end

    def alive?(pid)
      Process.kill(0, pid).positive?
    rescue SystemCallError => e
      e.is_a?(Errno::EPERM)
    end

    # The session may be over, and its folder gone.
    def quietly
      yield
    rescue SystemCallError
      nil
    end
  end
  private_constant :Markers
end
