# frozen_string_literal: true

# The extension alone: socket.rb would activate the io-wait gem, which the app's Gemfile may pin.
require "socket.so" if Profiler.supported?
require_relative "../options/option_text"
require_relative "../options/quantity"
require_relative "../runtime/clock"
require_relative "../runtime/utf8"
require_relative "abstract_socket"
require_relative "socket_file"
require_relative "thread_dump"

module Profiler
  # One connection between a process that listens and one that asks something of it.
  #
  # A message is a kind, a length and a body. The client sends one request, and SERVICES has what answers most kinds.
  # ERROR can take the place of any answer.
  class Channel
    # Requests.
    DUMP = "?"
    HEAP = "h"
    TOP = "t"
    STACKS = "="
    NATIVE_STACKS = "!" # The native thread answers this one, and then reads another request.

    # Answers.
    STARTED = "S"
    PROFILE = "P"
    THREADS = "L"
    ERROR = "E"

    UNKNOWN_REQUEST = "it was sent something other than a request"
    MAX_SECONDS = 3600
    MAX_ANSWER_BYTES = 1 << 30

    # Seconds. A listener needs the GVL to answer, and a busy process is slow to give it.
    ANSWER_WAIT = 30

    class << self
      # Where this process listens.
      def place = Sampler::PORTABLE ? SocketFile : AbstractSocket

      # The channel to a process, whichever build it has, or nil if it does not listen.
      def to(pid)
        socket = (AbstractSocket.connect(pid) if Platform.linux?) || SocketFile.connect(pid)
        socket && new(socket, pid)
      end

      def seconds(value)
        number = Float(value, exception: false) || Quantity.seconds(value.to_s)
        return number if number&.positive? && number <= MAX_SECONDS

        raise ArgumentError, "seconds must be above 0 and at most #{MAX_SECONDS}, not #{value.inspect}"
      end

      # The body of a request to record.
      def recording_request(seconds, options)
        [seconds, *OptionText.variables(options.except(:out)).map { |pair| pair.join("=") }].join("\0")
      end

      # Its seconds and its options. The client never chooses a path for this process to write.
      def parse_recording(body)
        length, *variables = UTF8.scrub(body).split("\0")
        options = Options.from_env(variables.to_h { |pair| pair.partition("=").then { |name, _, text| [name, text] } })
        [seconds(length), options.except(:out)]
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

    # Raises Error if the other side reads nothing for `timeout` seconds.
    def write_within(timeout, kind, body)
      bytes = [kind, body.bytesize, body].pack("aQ>a*")
      until bytes.empty?
        sent = @socket.write_nonblock(bytes, exception: false)
        next bytes = bytes.byteslice(sent..).to_s if sent.is_a?(Integer)

        raise Error, "its client does not read" unless IO.select(nil, [@socket], [@socket], timeout) # steep:ignore
      end
    end

    def ask(kind, body = "")
      write(kind, body)
    rescue SystemCallError
      nil # It has refused already, and its answer says why.
    end

    # The body of the next answer. Raises Error, with the other side's reason, unless it is of the `wanted` kind.
    def expect(wanted, timeout: ANSWER_WAIT)
      kind, body = read(limit: MAX_ANSWER_BYTES, timeout:)
      return body if kind == wanted

      raise Error, "it has an older version of profiler, which cannot do this" if body == UNKNOWN_REQUEST

      raise Error, UTF8.scrub(body)[0, 500].to_s.gsub(/[[:cntrl:]]/, " ")
    end

    # The listening side has no use for StringIO, which is a gem that the app may pin.
    def read_profile(timeout: ANSWER_WAIT)
      require "stringio"
      Profiler.load(StringIO.new(expect(PROFILE, timeout:)))
    end

    def read_threads(timeout: ANSWER_WAIT) = ThreadDump.new(expect(THREADS, timeout:), peer_pid.to_i)

    def stop_sending
      @socket.close_write
    rescue SystemCallError
      nil # It has gone, which the next read will say.
    end

    # Returns [kind, body]. Raises Error after `timeout` seconds of silence, or for a body over `limit` bytes.
    def read(limit:, timeout:)
      header = read_bytes(9, timeout)
      size = header.unpack1("xQ>").to_i
      raise Error, "its message is over #{limit} bytes" if size > limit

      [header.chr, read_bytes(size, timeout)]
    end

    # Waits for the other side to speak or to stop sending. Nil if it did neither.
    def wait(seconds) = IO.select([@socket], nil, [@socket], seconds) # steep:ignore
    def wait_until(deadline) = wait([deadline - Clock.now, 0].max)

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
