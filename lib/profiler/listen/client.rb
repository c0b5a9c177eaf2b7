# frozen_string_literal: true

require "stringio"
require_relative "../runtime/clock"
require_relative "../options/option_text"
require_relative "../runtime/utf8"
require_relative "channel"
require_relative "process_tree"

module Profiler
  # Gets one profile out of a live process and every descendant of it that listens. It sends no signal.
  class Client
    DEFAULT_SECONDS = 10
    MAX_PROFILE_BYTES = 1 << 30

    # Seconds. A listener needs the GVL to answer, and a busy process is slow to give it.
    ANSWER_WAIT = 30

    # The block is called with lines that tell what is going on.
    def initialize(pid, seconds, options, &say)
      @pid = Integer(pid.to_s, 10, exception: false).to_i
      raise ArgumentError, "the pid must be a positive Integer, not #{pid.inspect}" unless @pid.positive?

      @seconds = Channel.seconds(seconds)
      variables = OptionText.variables(options.except(:out)).map { |pair| pair.join("=") }
      @request = [@seconds, *variables].join("\0")
      @say = say
      @failures = {}
    end

    # Returns the Profile, or raises Error if no process gave one. Ctrl-C ends the recording early.
    def call
      Extension.check
      channels = connect_all
      started = ask(channels)
      wait(started) if started.any?
      profiles = each_channel(started) { |channel| Profiler.load(StringIO.new(expect(channel, Channel::PROFILE))) }
      reasons = @failures.map { |pid, reason| "no profile from process #{pid}: #{reason}" }
      raise Error, reasons.join("; ") if profiles.empty?

      reasons.each(&@say)
      profiles.first.merge(*profiles.drop(1))
    ensure
      channels&.each(&:close)
    end

    private

    def connect_all
      family = ProcessTree.family(@pid)
      raise Error, "there is no process #{@pid}" if family.empty?

      channels = (family - [Process.pid]).filter_map { |pid| connect(pid) }
      return channels if channels.any? || @failures.any?

      raise Error, "process #{@pid} is not listening: it must call Profiler.listen, or start with PROFILER_LISTEN=1"
    end

    def connect(pid)
      Channel.to(pid)
    rescue Error => e
      @failures[pid] = e.message
      nil
    end

    def ask(channels)
      channels.each do |channel|
        channel.write(Channel::REQUEST, @request)
      rescue SystemCallError
        next # It has refused already, and its answer says why.
      end
      each_channel(channels) { |channel| channel if expect(channel, Channel::STARTED) }
    end

    def wait(channels)
      whom = channels.one? ? "process #{channels.first.peer_pid}" : "#{channels.size} processes"
      @say.call("recording #{whom} for #{format("%g", @seconds)} s (Ctrl-C stops early)")
      deadline = Clock.now + @seconds
      channels.each { |channel| channel.wait([deadline - Clock.now, 0].max) }
    rescue Interrupt
      channels.each { |channel| channel.to_io.close_write }
    end

    def each_channel(channels)
      channels.filter_map do |channel|
        yield channel
      rescue Error, SystemCallError => e
        @failures[channel.peer_pid] = e.message
        nil
      end
    end

    def expect(channel, wanted)
      kind, body = channel.read(limit: MAX_PROFILE_BYTES, timeout: ANSWER_WAIT)
      return body if kind == wanted

      raise Error, UTF8.scrub(body)[0, 500].to_s.gsub(/[[:cntrl:]]/, " ")
    end
  end
  private_constant :Client
end
