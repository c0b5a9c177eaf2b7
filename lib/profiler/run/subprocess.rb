# frozen_string_literal: true

module Profiler
  # Runs a command in our process group and on our terminal, so that each signal reaches it exactly once.
  #
  # A signal sent to this process alone must be passed on, but one sent to the group, as Ctrl-C is, must not: many
  # programs take a second one as "quit now". Ruby cannot tell them apart, so an idle fork stands witness. What it
  # got too went to the group.
  class Subprocess
    SIGNALS = %w[INT TERM HUP QUIT USR1 USR2].freeze

    # Signals whose default action is a plain end, with no core file.
    FATAL = %w[INT TERM HUP KILL PIPE ALRM USR1 USR2].freeze

    # Ends this process as the command ended, or else returns the exit code that a shell would give.
    def self.pass_on(status)
      signal = status.termsig
      return status.exitstatus.to_i unless signal

      name = Signal.signame(signal)
      if name && FATAL.include?(name)
        [$stdout, $stderr].each(&:flush)
        Signal.trap(name, "SYSTEM_DEFAULT") unless name == "KILL"
        Process.kill(name, Process.pid)
      end
      128 + signal
    end

    def initialize(env, words)
      @env = env
      @words = words
      @events = Queue.new
      @seen = []
    end

    # Returns the command's Process::Status. Raises SystemCallError if it cannot be started.
    def call
      handlers = SIGNALS.to_h { |name| [name, Signal.trap(name) { @events << name }] }
      # One that nohup or a shell has set to be ignored stays so, and the command inherits that.
      handlers.each { |name, handler| Signal.trap(name, "IGNORE") if "IGNORE".eql?(handler) }
      start_witness
      program, *arguments = @words
      relay(spawn(@env, [program, program], *arguments)) # steep:ignore
    ensure
      stop_witness
      handlers&.each { |name, handler| Signal.trap(name, handler) }
    end

    private

    def relay(pid)
      Thread.new { @events << Process.wait2(pid).last }
      while (event = @events.pop).is_a?(String)
        begin
          Process.kill(event, pid) unless witnessed?(event) && Process.getpgid(pid) == Process.getpgrp
        rescue Errno::ESRCH
          next # It has just ended.
        end
      end
      event
    end

    def start_witness
      questions, @ask = IO.pipe
      @answers, answer = IO.pipe
      @witness = fork do
        [@ask, @answers].each(&:close)
        witness(questions, answer)
      ensure
        exit!(0)
      end
      [questions, answer].each(&:close)
    end

    # Under a name of its own, so that a signal sent by name to the profiler does not look sent to the group.
    def witness(questions, answer)
      Process.setproctitle("signal-witness")
      while (name = questions.gets(chomp: true))
        Thread.pass # Runs any trap handler that is due.
        @seen << @events.pop until @events.empty?
        answer.puts(@seen.delete(name) ? "yes" : "no")
      end
    end

    def witnessed?(name)
      @ask.puts(name)
      @answers.gets == "yes\n"
    rescue Errno::EPIPE
      false
    end

    def stop_witness
      witness = @witness or return

      [@ask, @answers].each(&:close)
      Process.wait(witness)
    end
  end
  private_constant :Subprocess
end
