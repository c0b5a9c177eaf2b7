# frozen_string_literal: true

require "tmpdir"
require_relative "session"

module Profiler
  # A command line that is run for its profile alone. It gets no input, and its output is shown only if it fails.
  class ShellCommand
    # The command failed. `output` is the last lines that it wrote.
    class Failure < Error
      attr_reader :output

      def initialize(message, output)
        super(message)
        @output = output
      end
    end

    TAIL_LINES = 20
    TAIL_BYTES = 8192
    # Seconds from SIGTERM to SIGKILL.
    GRACE = 2

    # `options` are recording options.
    def initialize(name, line, options)
      @name = name
      @line = line
      @options = options
    end

    # Runs it once. A run that failed, or of which a process is missing, did less work, so that raises Failure.
    def record
      Dir.mktmpdir("profiler-compare") do |folder|
        session = Session.create(File.join(folder, "profile.pb.gz"))
        log = File.join(folder, "output")
        begin
          status = wait(start(session, log))
        ensure
          profile = session.close.tap { session.remove }
        end
        fault = fault(status, session.missing) || ("left no profile, so it ran no Ruby that can record" unless profile)
        fault ? raise(Failure.new("command #{@name} (#{@line}) #{fault}", tail(log))) : profile
      end
    end

    private

    # Under `bundle exec`, a command in another checkout would inherit this Gemfile, and so run this checkout's code.
    def start(session, log)
      launch = lambda do
        spawn(session.environment(@options), "/bin/sh", "-c", @line,
              in: File::NULL, %i[out err] => [log, "w"], pgroup: true) # steep:ignore
      end
      defined?(::Bundler.with_original_env) ? ::Bundler.with_original_env(&launch) : launch.call
    end

    # Whatever ends this process ends the command's too.
    def wait(pid)
      waiter = Process.detach(pid)
      waiter.value
    ensure
      %w[TERM KILL].each { |signal| signal_group(signal, pid) && waiter.join(GRACE) } if waiter&.alive?
    end

    def signal_group(signal, pid)
      Process.kill(signal, -pid)
    rescue Errno::ESRCH, Errno::EPERM # macOS gives the second for a group of zombies
      nil
    end

    def fault(status, missing)
      return "was ended by SIG#{Signal.signame(status.termsig)}" if status.signaled?
      return "exited with #{status.exitstatus}" unless status.success?

      "cannot be measured: #{missing.join("; ")}" if missing.any?
    end

    def tail(log) = File.binread(log, nil, [File.size(log) - TAIL_BYTES, 0].max).lines(chomp: true).last(TAIL_LINES)
  end
  private_constant :ShellCommand
end
