# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "channel"
require_relative "stall_samples"

module Profiler
  # Samples a process that is slow to answer, through its native thread. If one thread turns out to be keeping the GVL,
  # no recording can start or stop there, and these samples are the profile of that time.
  class Stall
    # Seconds between samples, and for which one thread must keep the GVL. Ruby code keeps it for 0.1.
    INTERVAL = 0.05
    LEAST = 0.2

    ANSWER_WAIT = 5

    attr_reader :pid

    # `since` is when it was asked, by Clock. `options` are the recording's.
    def initialize(pid, since, options)
      @pid = pid
      @samples = StallSamples.new(pid, since, INTERVAL, options)
      @held_since = @sampled_at = since
      @seen = @over = false
    end

    # Whether a thread was seen to keep the GVL, and whether it still does.
    def seen? = @seen
    def ongoing? = !@over && !@holder.nil? && @sampled_at - @held_since >= LEAST

    # Yields a line when the stall is first seen. A process with an older version of the gem gives no samples.
    def sample
      dump = read_threads or return
      @samples.add(dump, @sampled_at = Clock.now)
      follow_holder(holder = dump.holder)
      yield "process #{pid} does not answer yet: #{@obstacle = dump.caveats.first}" if new_obstacle?(dump)
      return unless holder && ongoing? && !seen?

      @seen = true
      yield "process #{pid} is stalled: #{describe(holder)}"
    end

    # The process has answered, or cannot be sampled.
    def finish = @over = true
    def disconnect = @channel&.close

    # `others` are the profiles that it will be merged with.
    def profile(others) = @samples.profile(others)

    private

    def read_threads
      return if @over

      channel = (@channel ||= Channel.to(pid)) or raise Error, "it no longer listens"
      channel.ask(Channel::NATIVE_STACKS)
      channel.read_threads(timeout: ANSWER_WAIT)
    rescue Error, SystemCallError
      finish
      nil
    end

    def new_obstacle?(dump) = @obstacle.nil? && dump.threads.empty? && dump.caveats.any?

    # A thread of ours that is slow to start a recording is no stall.
    def follow_holder(holder)
      id = holder.id if holder && !holder.name.start_with?("profiler ")
      @held_since = @sampled_at if id != @holder
      @holder = id
    end

    def describe(holder)
      app = holder.frames.find { |frame| Origin.of(frame.name, frame.file).kind == :app }
      doing = holder.state == "gc" ? "GC" : holder.frames.first&.then { |leaf| leaf.name unless leaf == app }
      ["#{holder.name} is keeping the GVL", ("in #{doing}" if doing),
       ("#{doing ? "under" : "in"} #{app.name} (#{app.file}:#{app.line})" if app),
       holder.labels["endpoint"]&.then { |endpoint| "for #{endpoint}" }].compact.join(" ")
    end
  end
  private_constant :Stall
end
