# frozen_string_literal: true

# The extension alone: socket.rb would activate the io-wait gem, which the app's Gemfile may pin.
require "socket.so" if Profiler.supported?
require_relative "abstract_socket"
require_relative "socket_file"

module Profiler
  # One connection between a process that listens and one that wants its profile.
  #
  # A message is a kind and a body. The client sends REQUEST; the listener answers STARTED and later PROFILE, or
  # ERROR at either point. A client that shuts down its sending side gets the profile so far.
  class Channel
    REQUEST = "?"
    STARTED = "S"
    PROFILE = "P"
    ERROR = "E"
    MAX_SECONDS = 3600

    class << self
      # Where this process listens.
      def place = Sampler::PORTABLE ? SocketFile : AbstractSocket

      # The channel to a process, whichever build it has, or nil if it does not listen.
      def to(pid)
        socket = (AbstractSocket.connect(pid) if Platform.linux?) || SocketFile.connect(pid)
        socket && new(socket, pid)
      end

      def seconds(value)
        number = Float(value, exception: false)
        return number if number&.positive? && number <= MAX_SECONDS

        raise ArgumentError, "seconds must be above 0 and at most #{MAX_SECONDS}, not #{value.inspect}"
      end
    end

    # Only the side that connects knows it.
    attr_reader :peer_pid

    def initialize(socket, peer_pid = nil)
      @socket = socket
      @peer_pid = peer_pid
    end

    def peer_uid = @socket.getpeereid.first
    def to_io = @socket
    def close = @socket.close
    def write(kind, body = "") = @socket.write([kind, body.bytesize].pack("aQ>"), body)

    # Returns [kind, body]. Raises Error after `timeout` seconds of silence, or for a body over `limit` bytes.
    def read(limit:, timeout:)
      header = read_bytes(9, timeout)
      size = header.unpack1("xQ>").to_i
      raise Error, "its message is over #{limit} bytes" if size > limit

      [header.chr, read_bytes(size, timeout)]
    end

    # Waits for the other side to speak or to stop sending. Nil if it did neither.
    def wait(seconds) = IO.select([@socket], nil, [@socket], seconds) # steep:ignore

    private

    def read_bytes(size, timeout)
      bytes = String.new
      while bytes.bytesize < size
        raise Error, "it did not answer within #{timeout.round} s" unless wait(timeout)

        bytes << @socket.readpartial([size - bytes.bytesize, 1 << 20].min)
      end
      bytes
    rescue EOFError, Errno::ECONNRESET
      raise Error, "it closed the connection"
    end
  end
  private_constant :Channel
end
