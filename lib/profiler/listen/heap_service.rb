# frozen_string_literal: true

require_relative "../profile/heap_snapshot"
require_relative "channel"

module Profiler
  # Serves `profiler heap`. It waits for the request to come a second time, which is this process's turn, and then
  # answers PROFILE.
  class HeapService
    def initialize(channel, _body)
      @channel = channel
    end

    def call
      @channel.read(limit: 0, timeout: Channel::MAX_SECONDS)
      @channel.write(Channel::PROFILE, HeapSnapshot.take.to_pprof)
    end
  end
  private_constant :HeapService
end
