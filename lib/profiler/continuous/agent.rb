# frozen_string_literal: true

require_relative "../runtime/background"
require_relative "../runtime/clock"
require_relative "archive"
require_relative "inbox"
require_relative "tally"
require_relative "uploader"

module Profiler
  module Continuous
    # Owns the recording, and the thread that flushes it to an Uploader or an Archive.
    class Agent
      # Seconds that `exit!` waits, at most. Whoever calls it is in a hurry.
      ABRUPT_EXIT_WAIT = 1.5

      # A child that ends within so many seconds leaves its profile to its parent, however it ends.
      FLEETING = 0.1

      def initialize(settings, preload:)
        @settings = settings
        @log = Log.new(settings.logger)
        @tally = Tally.new(@log, settings.secrets)
        @forked = false
        @inbox = @parent_inbox = nil
        prepare
        @outlet.preload if preload
        @recording = Recording.start(**settings.recording)
        run
      end

      def running? = @running
      def status = { running: @running, queued: @outlet.queued, **@tally.to_h }

      # The work is done on another thread, which bounds the wait and needs no lock that a signal handler may not take.
      def stop(abrupt: false)
        return unless @running && (@forked || !abrupt)

        @running = false
        seconds = abrupt ? [@settings.exit_wait, ABRUPT_EXIT_WAIT].min : @settings.exit_wait
        @log.guard("stop continuous profiling") do
          finisher = Background.thread("last flush") { @tally.guard("stop") { finish(seconds, abrupt) } }
          give_up(seconds) unless finisher.join(seconds) && @outlet.queued.zero?
        end
      end

      # The child has none of the parent's threads, and must not touch its queue or its connection.
      def after_fork
        @forked = true
        return unless @running

        @running = false
        @tally = Tally.new(@log, @settings.secrets)
        @parent_inbox&.close
        @parent_inbox = @inbox
        resume
      end

      def resume
        @tally.guard("go on profiling") do
          prepare
          @recording = Recording.start(**@settings.recording) unless @recording.running?
          run
        end
      end

      private

      def prepare
        @outlet = @settings.directory ? Archive.new(@settings, @tally) : Uploader.new(@settings, @tally)
        @lock = Mutex.new
        @alarm = ConditionVariable.new
      end

      def run
        @started = Clock.now
        @inbox = @settings.directory ? nil : Inbox.create
        @running = true
        @flusher = Background.thread("flush") do
          @tally.guard("deliver a profile") { deliver(@tally.timed { @recording.flush }) } while wait_for_next_flush
        end
      end

      # Flushes keep to the start's beat, and skip a beat that they missed. Returns false once stopped.
      def wait_for_next_flush
        period = @settings.upload_every
        due = @started + ((((Clock.now - @started) / period).floor + 1) * period)
        @lock.synchronize do
          while @running && (left = due - Clock.now).positive?
            @alarm.wait(@lock, left)
          end
        end
        @running
      end

      def deliver(profile, last: false)
        return unless profile

        @tally.add_profile(profile.stats)
        @tally.timed { @outlet.deliver(with_children(profile, last:)) }
      end

      def with_children(profile, last:)
        files = @inbox&.take(last:)
        return profile if files.nil? || files.empty?

        tables = Tables.of(profile).extract
        files.each do |pprof|
          @tally.guard("read a child's profile") { tables.copy(Tables.decode(Tables.gunzip(pprof, 1 << 28).to_s)) }
        end
        Profile.new(tables, profile.stats)
      end

      def finish(seconds, abrupt)
        inboxes = [@inbox, @parent_inbox].compact
        @outlet.hurry
        @lock.synchronize { @alarm.signal }
        @flusher.join
        profile = @recording.stop
        deliver(profile && (abrupt || fleeting?) ? hand_over(profile) : profile, last: true)
        @outlet.close(seconds)
      ensure
        inboxes&.each(&:close)
      end

      # Returns what the parent did not take.
      def hand_over(profile)
        whole = with_children(profile, last: true)
        whole unless @parent_inbox&.put?(whole.to_pprof)
      end

      # Waiting for a server would take such a child many times as long as its work did.
      def fleeting? = @forked && Clock.now - @started < FLEETING

      def give_up(seconds)
        @outlet.abandon
        @tally.error(:stop, "stopped waiting for the last profiles to be delivered after #{seconds} s")
      end
    end
    private_constant :Agent
  end
end
