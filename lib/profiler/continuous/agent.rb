# frozen_string_literal: true

require_relative "../runtime/background"
require_relative "../runtime/clock"
require_relative "directory_writer"
require_relative "child_profiles"
require_relative "status"
require_relative "uploader"

module Profiler
  module Continuous
    # Owns the recording, and the thread that flushes it to an Uploader or a DirectoryWriter.
    class Agent
      # Seconds that `exit!` waits, at most. Its caller expects to end at once.
      ABRUPT_EXIT_WAIT = 1.5

      # A child that ends within so many seconds leaves its profile to its parent, however it ends.
      SHORT_LIFE = 0.1

      def initialize(settings, preload:)
        @settings = settings
        @log = Log.new(settings.logger)
        @status = Status.new(@log, settings.secrets)
        @forked = false
        @from_children = @for_parent = @directory = nil
        prepare
        @writer.preload if preload
        @recording = Recording.start(**settings.recording)
        run
      end

      def running? = @running
      def status = { running: @running, queued: @writer.queued, **@status.to_h }

      # The work is done on another thread, which bounds the wait and needs no lock that a signal handler may not take.
      def stop(abrupt: false)
        return unless @running && (@forked || !abrupt)

        seconds = abrupt ? [@settings.exit_wait, ABRUPT_EXIT_WAIT].min : @settings.exit_wait
        finisher = Thread.handle_interrupt(UNINTERRUPTED) { finish_in_background(seconds, abrupt) }
        give_up(seconds) unless finisher.nil? || (finisher.join(seconds) && @writer.queued.zero?)
      end

      # The child has none of the parent's threads, and must not touch its queue or its connection.
      def after_fork
        @forked = true
        return unless @running

        @running = false
        @status = Status.new(@log, @settings.secrets)
        @for_parent&.close
        @for_parent = @from_children
        resume
      end

      def resume
        @status.guard("go on profiling") do
          prepare
          @recording = Recording.start(**@settings.recording) unless @recording.running?
          run
        end
      end

      private

      def prepare
        @writer = if @settings.directory
                    DirectoryWriter.new(@settings, @status, @directory).tap { @directory = _1.directory }
                  else
                    Uploader.new(@settings, @status, forked: @forked)
                  end
        @lock = Mutex.new
        @alarm = ConditionVariable.new
      end

      def run
        @started = Clock.now
        @from_children = @settings.directory ? nil : ChildProfiles.create
        @running = true
        @flusher = Background.thread("flush") do
          @status.guard("deliver a profile") { deliver(@status.timed { @recording.flush }) } while wait_for_next_flush
        end
      rescue ThreadError => e
        @running = false
        @recording.discard
        raise Error, "there is no thread to flush with: #{e.message}"
      end

      # Flushes are due at whole periods from the start, and one that was missed is skipped. Returns false once stopped.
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

        @status.add_profile(profile.stats)
        @status.timed { @writer.deliver(with_children(profile, last:)) }
      end

      def with_children(profile, last:)
        files = @from_children&.take(last:)
        return profile if files.nil? || files.empty?

        tables = Tables.of(profile).extract
        files.each do |pprof|
          @status.guard("read a child's profile") { tables.copy(Tables.decode(Tables.gunzip(pprof, 1 << 28).to_s)) }
        end
        Profile.new(tables, profile.stats)
      end

      def finish_in_background(seconds, abrupt)
        @running = false
        @log.guard("stop continuous profiling") do
          Background.thread("last flush") { @status.guard("stop") { finish(seconds, abrupt) } }
        end
      end

      def finish(seconds, abrupt)
        files = [@from_children, @for_parent].compact
        @writer.begin_stop
        @lock.synchronize { @alarm.signal }
        @flusher.join
        profile = @recording.stop
        deliver(profile && (abrupt || short_lived?) ? hand_over(profile) : profile, last: true)
        @writer.close(seconds)
      ensure
        files&.each(&:close)
      end

      # Returns what the parent did not take.
      def hand_over(profile)
        whole = with_children(profile, last: true)
        whole unless @for_parent&.put?(whole.to_pprof)
      end

      # Waiting for a server would take such a child many times as long as its work did.
      def short_lived? = @forked && Clock.now - @started < SHORT_LIFE

      def give_up(seconds)
        @writer.abandon
        @status.error(:stop, "stopped waiting for the last profiles to be delivered after #{seconds} s")
      end
    end
    private_constant :Agent
  end
end
