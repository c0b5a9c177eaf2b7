# frozen_string_literal: true

require_relative "../runtime/background"
require_relative "../runtime/native_threads"
require_relative "../runtime/terminal"

module Profiler
  # Watches one request or job for `stuck_after:`. The extension's watchdog wakes one Ruby thread for all of them.
  class Watch < Deadline
    @lock = Mutex.new

    class << self
      # Whether the calling fiber's work is watched already.
      def here? = Thread.current[:profiler_watch]&.running? || false

      # Starts the two threads, unless this process has them.
      def prepare
        return if @thread&.alive?

        @lock.synchronize do
          next if @thread&.alive?

          NativeThreads.prepare
          Deadline.watch
          @thread = Background.thread("watchdog") { loop { Deadline.next_overdue.stuck } }
        end
      end
    end

    # `title` tells the work from others of its endpoint. The block gives that endpoint, on the watchdog's thread.
    def initialize(profiler, seconds, title, &endpoint)
      super(seconds, title)
      @profiler = profiler
      @endpoint = endpoint
      @timed = nil
    end

    def start
      Thread.current[:profiler_watch] = self
      super
    end

    # Tells of its recording, and again when its endpoint changes, since the native thread cannot name a file.
    def recorded(timed, endpoint)
      @timed = timed
      @profiler.stuck_files.plan(timed, endpoint) do |texts|
        set_recording(timed.recording.__send__(:sampler), "#{texts.map(&:b).join("\0")}\0")
      end
    end

    # One of these two comes before the end of its recording.
    def finish
      stop
      forget_recording
    end

    def forget_recording
      set_recording(nil, "") if @timed
      @timed&.stuck = true if logged?
      @timed = nil
    end

    # The stack is read before anything can release the GVL, and logged last: whoever sees it may kill the process.
    def stuck
      @profiler.log.guard("report what is stuck") do
        endpoint = @endpoint.call
        text = report(endpoint) unless logged?
        path = @timed&.then { |timed| @profiler.stuck_files.write(timed, endpoint) } if (current = running?)
        next point_to_stderr(endpoint) unless text

        @profiler.log.write([text, ("  its profile so far: #{Terminal.safe(path)}" if path)].join.chomp) if current
      end
    end

    private

    def point_to_stderr(endpoint)
      line = "profiler: the GVL was held, so the stack of #{Terminal.safe(endpoint)} went to standard error"
      @profiler.log.write(line) if @profiler.log.logger?
    end
  end
  private_constant :Watch
end
