# frozen_string_literal: true

require_relative "../runtime/work_queue"
require_relative "connection"
require_relative "parts"
require_relative "protocol"

module Profiler
  module Continuous
    # Queues the parts of each profile, and sends them to Pyroscope in order, from a thread of their own.
    class Uploader
      ATTEMPTS = 5
      LONGEST_PAUSE = 60

      # Pyroscope refuses a profile that began more than an hour ago.
      MAX_AGE = 3540

      def initialize(settings, status, forked: false)
        @settings = settings
        @status = status
        @protocol = Protocol.new(settings)
        @parts = Parts.new(@protocol.label_names, status, forked:)
        @connection = Connection.new(settings, status)
        @stopping = @abandoned = false
        @lock = Mutex.new
        @alarm = ConditionVariable.new
        # At exit it is the Agent that waits for the queue, after its last flush.
        @queue = WorkQueue.new("upload", limit: settings.max_queue, log: Log.new(settings.logger), exit_wait: nil,
                                         on_drop: ->(_part) { overflow }) { |part| work(part) }
        @queued = 0
      end

      # Kept here as well as in the queue, whose lock a signal handler may not take.
      attr_reader :queued

      def preload = @connection.preload

      # All parts are encoded first. Otherwise the encoder could take the core from an upload that holds the GVL.
      def deliver(profile)
        @parts.of(profile).each do |part|
          count(1)
          @queue.push(part)
        end
      end

      # From now on a failure gets one quick retry, and a second one ends the uploads: the process is waiting.
      def begin_stop
        @lock.synchronize do
          @stopping = true
          @alarm.signal
        end
      end

      def close(seconds)
        @connection.close if @queue.drain(seconds)
      end

      # What is still queued will be dropped.
      def abandon
        @abandoned = true
      end

      private

      def count(change) = @lock.synchronize { @queued += change }

      def overflow
        count(-1)
        @status.add(:dropped)
        @status.notice(:overflow, "#{@settings.max_queue} uploads are waiting, so the oldest are being dropped")
      end

      def work(part)
        @status.guard("upload a profile") do
          @status.add(@abandoned || Time.now.to_f - part.time > MAX_AGE ? :dropped : @status.timed { upload(part) })
        end
      ensure
        count(-1)
        @connection.close if @abandoned
      end

      def upload(part)
        request = @protocol.request(part)
        1.upto(ATTEMPTS) do |attempt|
          failure = @connection.post(request)
          return :sent unless failure

          @status.error(failure.kind, "could not upload a profile to #{@settings.address}: #{failure.reason}")
          break unless failure.transient

          abandon if @stopping && attempt > 1
          break if @abandoned || attempt == ATTEMPTS

          pause(attempt, failure.retry_after)
        end
        :failed
      end

      # The jitter keeps a fleet's processes from coming back together. It leaves the app's seeded `rand` alone.
      def pause(attempt, asked)
        backoff = (@settings.upload_every / 10.0).clamp(0.1, 1.0) * (1 << (attempt - 1)) * Random.new.rand(0.5..1.0)
        seconds = [asked || 0, backoff].max.clamp(0, LONGEST_PAUSE)
        @lock.synchronize { @alarm.wait(@lock, @stopping ? 0.05 : seconds) }
      end
    end
    private_constant :Uploader
  end
end
