# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "family"

module Profiler
  # Gets one profile out of a live process and every descendant of it that listens.
  class Client
    DEFAULT_SECONDS = 10

    # The block is called with lines that tell what is going on.
    def initialize(pid, seconds, options, &say)
      @pid = Family.pid(pid)
      @seconds = Channel.seconds(seconds)
      @request = Channel.recording_request(@seconds, options)
      @say = say
    end

    # Returns the Profile, or raises Error if no process gave one. Ctrl-C ends the recording early.
    def call
      Family.open(@pid) do |family|
        family.ask(Channel::DUMP, @request)
        wait(family) if family.gather { |channel| channel.expect(Channel::STARTED) }.any?
        profiles = family.gather(&:read_profile)
        reasons = family.failures("profile")
        raise Error, reasons.join("; ") if profiles.empty?

        reasons.each(&@say)
        profiles.first.merge(*profiles.drop(1))
      end
    end

    private

    def wait(family)
      @say.call("recording #{family} for #{format("%g", @seconds)} s (Ctrl-C stops early)")
      deadline = Clock.now + @seconds
      family.channels.each { |channel| channel.wait([deadline - Clock.now, 0].max) }
    rescue Interrupt
      family.channels.each { |channel| channel.to_io.close_write }
    end
  end
  private_constant :Client
end
