# frozen_string_literal: true

require_relative "../runtime/abrupt_exit"
require_relative "../runtime/background"
require_relative "../runtime/exits"
require_relative "../runtime/forks"
require_relative "../runtime/log"
require_relative "session"

module Profiler
  # Records this process and its forks for a Session, however each of them ends.
  class ProcessRecorder
    def initialize(session, recording)
      @session = session
      @recording = recording
      @log = Log.new
      @finished_in = nil
    end

    def watch(memory:)
      Exits.add(@recording, memory:) { finish }
      AbruptExit.before_exit(self) { finish }
      AbruptExit.around_exec { |exec| around_exec(exec) }
      Forks.around_daemon { |daemon| around_daemon(daemon) }
      Forks.after { @session.markers.started }
      self
    end

    private

    def finish
      Session.shield do
        saving do
          @finished_in = Process.pid
          profile = @recording.stop
          @session.owner? ? close(profile) : hand_in(profile)
        end
      end
    end

    def close(profile)
      @session.markers.saved
      announce(@session.close(profile) && @session.out)
      @session.missing.each { |line| @log.once(line, line) }
      @session.remove
    end

    # The next program may not be Ruby, so an owner writes the profile now. If it is, it carries the session on.
    def around_exec(exec)
      saving do
        hand_in(@recording.flush)
        @session.suspend if @session.owner?
      end
      exec.call
    ensure
      Thread.handle_interrupt(UNINTERRUPTED) do
        @log.guard("go on after exec failed") { @session.resume } if @session.owner?
        @session.markers.started
      end
    end

    def around_daemon(daemon)
      owner = @session.owner?
      saving { hand_in(@recording.flush) }
      daemon.call.tap do
        @session.take_over if owner
        ENV.update(@session.variables)
      end
    ensure
      @session.markers.started
    end

    def hand_in(profile)
      announce(@session.add(profile)) if profile
      @session.markers.saved
    end

    def announce(path) = path && @log.once(path, "wrote #{path}")

    # Programs often call exit! in a trap handler.
    def saving(&work)
      return if @finished_in == Process.pid

      Traps.inside? ? Background.thread("writer") { save(&work) }.join : save(&work)
    end

    def save
      Thread.handle_interrupt(UNINTERRUPTED) do
        @log.guard("save the profile") { yield || true } || @session.markers.failed
      end
    end
  end
  private_constant :ProcessRecorder
end
