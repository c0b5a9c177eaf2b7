# frozen_string_literal: true

require_relative "../../test/support/fake_pyroscope"

# Adds a stand-in for Pyroscope.
module Bench
  # Yields the address of a server that takes every upload unread, in a process that yields to the one measured.
  def self.sink
    server = FakePyroscope.new(listen: false) { server.requests.clear && 200 }
    pid = fork do
      Process.setpriority(Process::PRIO_PROCESS, 0, 19)
      server.listen.join
    end
    yield server.address
  ensure
    Process.kill(:KILL, pid) && Process.wait(pid) if pid
    server&.close
  end
end
