# frozen_string_literal: true

require_relative "../recording"
require_relative "channel"

module Profiler
  # Serves `profiler dump`. It answers STARTED and later PROFILE. A client that shuts down its sending side gets the
  # profile so far.
  class DumpService
    def initialize(channel, body)
      @channel = channel
      @seconds, @options = Channel.parse_recording(body)
    end

    def call
      recording = Recording.start(events: true, **@options, threads: :all)
      @channel.write(Channel::STARTED)
      @channel.wait(@seconds)
      recording.stop&.then { |profile| @channel.write(Channel::PROFILE, profile.to_pprof) }
    ensure
      recording.discard if recording&.running?
    end
  end
  private_constant :DumpService
end
