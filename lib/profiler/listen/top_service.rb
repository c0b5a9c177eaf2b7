# frozen_string_literal: true

require_relative "../recording"
require_relative "../runtime/clock"
require_relative "channel"

module Profiler
  # Serves `profiler top`. It answers STARTED, and then a PROFILE every so many seconds until the client goes.
  class TopService
    # Seconds for which a client may read nothing, as when it is suspended, before the recording ends.
    PATIENCE = 30

    def initialize(channel, body)
      @channel = channel
      @seconds, @options = Channel.parse_recording(body)
    end

    def call
      recording = Recording.start(**@options, threads: :all)
      @channel.write(Channel::STARTED)
      started = Clock.now
      # Every process keeps to the beat that it began with, so their windows stay side by side.
      until @channel.wait(@seconds - ((Clock.now - started) % @seconds))
        profile = recording.flush or break
        @channel.write_within(PATIENCE, Channel::PROFILE, profile.to_pprof)
      end
    ensure
      recording&.discard
    end
  end
  private_constant :TopService
end
