# frozen_string_literal: true

require_relative "../runtime/abrupt_exit"
require_relative "../runtime/background"
require_relative "../runtime/log"
require_relative "session"

module Profiler
  # Records this process and its forks for a Session, however each of them ends.
  class ProcessRecorder
    class << self
      attr_reader :current

      def start(session, recording, memory:)
        recorder = @current = new(session, recording)
        # A finalizer runs after every at_exit block, even one from a library that `ruby -r` loaded before us. By
        # then the other threads are gone, so their time is settled first. Memory cannot wait that long, since
        # Ruby drops allocation hooks and weak references before it runs finalizers.
        at_exit { memory ? recording.finish : recording.totals }
        ObjectSpace.define_finalizer(@sentinel = Object.new) { recorder.finish }
        AbruptExit.before { recorder.finish }
        Kernel.prepend(exec_hook(recorder).tap { |hook| hook.send(:private, :exec) })
        Kernel.singleton_class.prepend(exec_hook(recorder))
        Process.singleton_class.prepend(exec_hook(recorder), daemon_hook(recorder))
      end

      private

      # Like exit!, these two ways out of a process skip at_exit.
      def exec_hook(recorder)
        Module.new { define_method(:exec) { |*arguments| recorder.around_exec { super(*arguments) } } }
      end

      def daemon_hook(recorder)
        Module.new { define_method(:daemon) { |*arguments| recorder.around_daemon { super(*arguments) } } }
      end
    end

    def initialize(session, recording)
      @session = session
      @recording = recording
      @log = Log.new
      @finished_in = nil
    end

    def finish
      Session.shield do
        saving do
          @finished_in = Process.pid
          profile = @recording.stop
          next announce(profile && @session.add(profile)) unless @session.owner?

          announce(@session.close(profile) && @session.out)
          @session.remove
        end
      end
    end

    # The next program may not be Ruby, so an owner writes the profile now. If it is, it carries the session on.
    def around_exec
      saving do
        hand_in
        @session.suspend if @session.owner?
      end
      yield
    ensure
      @log.guard("go on after exec failed") { @session.resume } if @session.owner?
    end

    def around_daemon
      owner = @session.owner?
      saving { hand_in }
      yield.tap do
        @session.take_over if owner
        ENV.update(@session.variables)
      end
    end

    private

    def hand_in = @recording.flush&.then { |profile| announce(@session.add(profile)) }
    def announce(path) = path && @log.once(path, "wrote #{path}")

    def saving(&work)
      return if @finished_in == Process.pid

      action = "save the profile"
      # Programs often call exit! in a trap handler.
      Traps.inside? ? Background.thread("writer") { @log.guard(action, &work) }.join : @log.guard(action, &work)
    end
  end
  private_constant :ProcessRecorder
end
