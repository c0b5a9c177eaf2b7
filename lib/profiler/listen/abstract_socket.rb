# frozen_string_literal: true

module Profiler
  # Where a process listens on Linux: in the abstract namespace, so there is no file to protect, to go stale, or to
  # be hidden by a private /tmp. Anyone can take such an address, so the kernel is asked who did.
  module AbstractSocket
    class << self
      # Containers can share a network namespace, and so these addresses, while each has its own pids.
      def address(pid) = "\0profiler/1/#{File.stat("/proc/self/ns/pid").ino}/#{pid}"

      def bind = UNIXServer.new(address(Process.pid))
      def release = nil

      # Nil if the process does not listen here.
      def connect(pid)
        socket = UNIXSocket.new(address(pid))
        credentials = socket.getsockopt(:SOCKET, :PEERCRED) #: untyped
        owner = credentials.data.unpack1("i")
        return socket if owner == pid

        socket.close
        # With the backlog full, Ruby gives a socket that is not connected.
        raise Error, owner.zero? ? "it has too many connections" : "process #{owner} has taken its address"
      rescue Errno::ECONNREFUSED, Errno::ENOENT
        nil
      end
    end
  end
  private_constant :AbstractSocket
end
