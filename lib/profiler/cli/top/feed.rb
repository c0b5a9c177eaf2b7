# frozen_string_literal: true

require_relative "../../listen/channel"
require_relative "../../runtime/clock"

module Profiler
  module CLI
    class Top < Command
      # The profiles that one process sends. A thread reads them, so a process that is stuck holds up no other.
      class Feed
        # Longer than any delay, and than any stall that is worth watching.
        WAIT = 24 * Channel::MAX_SECONDS

        # `failure` is why it ended, if it has.
        attr_reader :latest, :failure

        def initialize(channel, request)
          @channel = channel
          @queue = Thread::Queue.new
          @heard_at = Clock.now
          @thread = Thread.new { read(request) }
        end

        def fresh? = !@queue.empty?

        # The profiles that have come since the last call.
        def take = Array.new(@queue.size) { @queue.pop }.each { |profile| @latest = profile }

        # The seconds since it last sent one.
        def silence = Clock.now - @heard_at

        def close
          @thread.kill
          @thread.join
          @channel.close
        end

        private

        def read(request)
          @channel.ask(Channel::TOP, request)
          @channel.expect(Channel::STARTED, timeout: WAIT)
          loop do
            @queue << @channel.read_profile(timeout: WAIT)
            @heard_at = Clock.now
          end
        rescue Error, SystemCallError => e
          @failure = e.message
        end
      end
    end
  end
end
