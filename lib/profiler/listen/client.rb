# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "family"
require_relative "stall"

module Profiler
  # Gets one profile out of a live process and every descendant of it that listens.
  class Client
    DEFAULT_SECONDS = 10

    # Seconds that a process has to answer before a Stall samples it, and before that can be all of its profile.
    PROMPT = 0.1
    LEAST_WAIT = 1

    # The block is called with lines that tell what is going on.
    def initialize(pid, seconds, options, &say)
      @pid = Family.pid(pid)
      @seconds = Channel.seconds(seconds)
      @options = options
      @request = Channel.recording_request(@seconds, options)
      @say = say
    end

    # Returns the Profile, or raises Error if no process gave one. Ctrl-C ends the recording early.
    def call
      Family.open(@pid) do |family|
        stalls = record(family)
        stalls += await(family, Channel::ANSWER_WAIT).select(&:ongoing?).each { |stall| family.drop(stall.pid) }
        profiles = family.gather(&:read_profile)
        join(profiles + stalls.map { |stall| stall.profile(profiles) }, family.failures("profile"))
      end
    end

    private

    def join(profiles, failures)
      raise Error, failures.join("; ") if profiles.empty?

      failures.each(&@say)
      profiles.first.merge(*profiles.drop(1))
    end

    # Returns the stalls that kept recordings from starting. A stall's time counts toward the seconds that were asked.
    def record(family)
      deadline = Clock.now + @seconds
      family.ask(Channel::DUMP, @request)
      stalls = await(family, [@seconds, LEAST_WAIT].max)
      stalls.select(&:ongoing?).each { |stall| family.drop(stall.pid) }
      return stalls if family.gather { |channel| channel.expect(Channel::STARTED) }.empty?

      wait(family, stalls.empty? ? Clock.now + @seconds : deadline)
      stop_early(family, stalls.map(&:pid))
      stalls
    end

    # One that started late would also end late.
    def stop_early(family, late)
      family.channels.each { |channel| channel.stop_sending if @interrupted || late.include?(channel.peer_pid.to_i) }
    end

    def wait(family, deadline)
      left = (deadline - Clock.now).round(2)
      return if @interrupted || !left.positive?

      @say.call("recording #{family} for #{format("%g", left)} s (Ctrl-C stops early)")
      family.channels.each { |channel| channel.wait_until(deadline) }
    rescue Interrupt
      @interrupted = true
    end

    # Waits up to `seconds` for each process to say something. Returns a Stall for each that had one.
    def await(family, seconds)
      since = Clock.now
      stalls = family.channels.to_h { |channel| [channel, Stall.new(channel.peer_pid.to_i, since, @options)] }
      begin
        sample(stalls, since + seconds)
      rescue Interrupt
        @interrupted = true
      end
      stalls.values.select(&:seen?)
    ensure
      stalls&.each_value(&:disconnect)
    end

    def sample(stalls, deadline)
      pause = PROMPT
      until stalls.empty? || Clock.now >= deadline
        turn = [Clock.now + pause, deadline].min
        stalls = stalls.reject { |channel, stall| channel.wait_until(turn) && stall.finish }
        stalls.each_value { |stall| stall.sample(&@say) }
        pause = Stall::INTERVAL
      end
    end
  end
  private_constant :Client
end
