# frozen_string_literal: true

require_relative "channel"
require_relative "process_tree"

module Profiler
  # The channels to a live process and to every descendant of it that listens. A process that fails is dropped, and
  # the others carry on. No signal is sent.
  class Family
    class << self
      def pid(value)
        number = Integer(value.to_s, 10, exception: false).to_i
        number.positive? ? number : raise(ArgumentError, "the pid must be a positive Integer, not #{value.inspect}")
      end

      # Yields the Family, and closes it. Raises Error if there is no such process, or if none of them listens.
      def open(pid)
        family = new
        family.connect(pid)
        yield family
      ensure
        family&.close
      end
    end

    # Those that have not failed.
    attr_reader :channels

    def initialize
      @channels = []
      @failures = {}
    end

    def connect(pid)
      Extension.check
      pids = ProcessTree.family(pid)
      raise Error, "there is no process #{pid}" if pids.empty?

      (pids - [Process.pid]).each { |member| add(member) }
      return if @channels.any? || @failures.any?

      raise Error, "process #{pid} is not listening: it must call Profiler.listen, or start with PROFILER_LISTEN=1"
    end

    # Sends the request to all of them.
    def ask(kind, body = "") = @channels.each { |channel| channel.ask(kind, body) }

    # The block's values for each channel in turn, less nil. One for which it raises is closed and dropped.
    def gather
      @channels.dup.filter_map do |channel|
        yield channel
      rescue Error, SystemCallError => e
        @failures[channel.peer_pid] = e.message
        @channels.delete(channel)&.close
        nil
      end
    end

    # Gives up on a process, which does not count as a failure.
    def drop(pid) = @channels.select { |channel| channel.peer_pid == pid }.each { |one| @channels.delete(one)&.close }

    # A line for each process that failed, as in "no profile from process 12: it closed the connection".
    def failures(wanted) = @failures.map { |pid, reason| "no #{wanted} from process #{pid}: #{reason}" }

    # "process 12" or "3 processes".
    def to_s = @channels.one? ? "process #{@channels.first&.peer_pid}" : "#{@channels.size} processes"

    def close = @channels.each(&:close)

    private

    def add(pid)
      Channel.to(pid)&.then { |channel| @channels << channel }
    rescue Error => e
      @failures[pid] = e.message
    end
  end
  private_constant :Family
end
