# frozen_string_literal: true

require_relative "../runtime/background"
require_relative "../runtime/log"
require_relative "../runtime/native_threads"
require_relative "channel"
require_relative "services"

module Profiler
  # Serves the requests of `profiler dump` and its kin. A native thread accepts them, in channel/server.c, and
  # wakes this one's thread for those that need Ruby.
  class Listener
    MAX_DUMPS = 4
    MAX_REQUEST_BYTES = 64 << 10
    REQUEST_WAIT = 5
    EXIT_WAIT = 5
    SWITCH = Options::Option.new(:listen, false, [true, false], "let `profiler dump` reach this process")

    @lock = Mutex.new
    @log = Log.new

    class << self
      def start
        return @log.once(:unsupported, "not listening: #{Extension.refusal}") if Extension.refusal

        @lock.synchronize { @instance ||= new }
      rescue SystemCallError => e
        raise Error, "cannot listen: #{e.message}"
      end

      def start_from_env
        Log.new.guard("listen") { start if SWITCH.parse(ENV.fetch(SWITCH.variable), as: SWITCH.variable) }
      end

      def listening? = !@instance.nil?

      # Runs after every at_exit block, in one of which the whole program may run.
      def finalizer = ->(_id) { Channel.place.release }
    end

    def initialize
      @log = Log.new
      bind
      Forks.after { @log.guard("listen after a fork") { rebind } }
      at_exit { finish_dumps }
      ObjectSpace.define_finalizer(self, Listener.finalizer)
    end

    private

    # The native thread has its own copy of the socket.
    def bind
      @dumps = {}
      server = Channel.place.bind
      NativeThreads.prepare
      ChannelServer.start(server.fileno)
      Background.thread("listener") { loop { take_request } }
    ensure
      server&.close
    end

    # Closing a copy leaves the parent's socket as it is.
    def rebind
      @dumps.each_key { |inherited| @log.guard("close a socket") { inherited.close } }
      bind
    end

    def take_request
      descriptor, kind = ChannelServer.next_request
      @log.guard("accept a connection") do
        socket = UNIXSocket.for_fd(descriptor) #: untyped
        admit(Channel.new(socket), kind)
      end
    end

    def admit(channel, kind)
      return refuse(channel, "it belongs to another user") unless channel.peer_uid == Process.euid
      return send_stacks(channel) if kind == Channel::STACKS

      @dumps.select! { |_channel, thread| thread.alive? }
      return refuse(channel, "it is busy with #{MAX_DUMPS} other dumps") if @dumps.size >= MAX_DUMPS

      @dumps[channel] = Background.thread("dump") { serve(channel) }
    end

    # In a busy process each release of the GVL costs a time slice. So this starts no thread, and reads no request.
    def send_stacks(channel)
      channel.write_within(1, Channel::THREADS, Threads.dump)
    rescue SystemCallError, Error
      nil # The client has the native thread's answer.
    ensure
      channel.close
    end

    def refuse(channel, reason)
      channel.write(Channel::ERROR, reason)
    rescue SystemCallError, IOError
      nil # The client has gone.
    ensure
      channel.close
    end

    def serve(channel)
      kind, body = channel.read(limit: MAX_REQUEST_BYTES, timeout: REQUEST_WAIT)
      service = SERVICES[kind] or raise Error, Channel::UNKNOWN_REQUEST
      service.new(channel, body).call
    rescue *Log::FAULTS => e
      refuse(channel, e.message)
    ensure
      channel.close
    end

    # A process that ends in mid-dump still sends what it has.
    def finish_dumps
      dumps = @dumps.dup
      dumps.each_key do |channel|
        channel.to_io.shutdown(:RD)
      rescue SystemCallError, IOError
        next # That one is over.
      end
      dumps.each_value { |thread| thread.join(EXIT_WAIT) }
    end
  end
  private_constant :Listener
end
