# frozen_string_literal: true

require_relative "family"

module Profiler
  # Gets one heap snapshot out of a live process and every descendant of it that listens. A walk stops its process, so
  # they take turns, and the rest of a cluster goes on serving.
  class HeapClient
    # Seconds. A heap that is partly in swap is slow to walk.
    WALK_WAIT = 300

    # The block is called with lines that tell what is going on.
    def initialize(pid, &say)
      @pid = Family.pid(pid)
      @say = say
    end

    # Returns the Profile, or raises Error if no process gave one.
    def call
      Family.open(@pid) do |family|
        family.ask(Channel::HEAP)
        profiles = family.gather { |channel| take_turn(channel) }
        reasons = family.failures("snapshot")
        raise Error, reasons.join("; ") if profiles.empty?

        reasons.each(&@say)
        profiles.first.merge(*profiles.drop(1))
      end
    end

    private

    def take_turn(channel)
      @say.call("walking the heap of process #{channel.peer_pid}")
      channel.ask(Channel::HEAP)
      channel.read_profile(timeout: WALK_WAIT)
    end
  end
  private_constant :HeapClient
end
