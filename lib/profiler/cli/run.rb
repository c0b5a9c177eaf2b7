# frozen_string_literal: true

require_relative "../run/session"
require_relative "../run/subprocess"
require_relative "recording_flags"

module Profiler
  module CLI
    # `profiler run`: starts a command with profiler/autostart, and joins what its processes leave.
    class Run < Command
      ABOUT = <<~TEXT
        run [options] -- COMMAND...

        Profiles a Ruby command, with its forks and Ruby child processes, into one file, and prints a report
        on standard error. It ends as the command does. Each option is also a variable, such as PROFILER_MAX_DEPTH.

          profiler run -- bundle exec rspec
          profiler run --mode cpu --allocations -o boot.html -- bin/rails runner 1
      TEXT

      def run(arguments)
        flags = RecordingFlags.new
        quiet = false
        words = parse(flags.attach_values(arguments), ABOUT, in_order: true) do |parser|
          flags.define(parser)
          parser.on("-q", "--quiet", "print no report") { quiet = true }
        end
        raise UsageError, "name a command to run" if words.empty?

        options = flags.options
        session = Session.create(options[:out])
        status = launch(words, session.environment(options.except(:out)))
        return abandon(session, status) if status.is_a?(Integer)

        saved = finish(session, quiet)
        saved || !status.success? ? Subprocess.pass_on(status) : 1
      end

      private

      # The command's status, or the code that a shell gives when it cannot start one.
      def launch(words, env)
        Subprocess.new(env, words).call
      rescue SystemCallError => e
        say(e.message)
        e.is_a?(Errno::ENOENT) ? 127 : 126
      end

      def abandon(session, code)
        session.close
        session.remove
        code
      end

      # Returns false if a part could not be saved, or a Ruby process ran and there is no profile.
      def finish(session, quiet)
        profile = Session.shield { Progress.show(err, "Writing") { session.close }.tap { session.remove } }
        profile && !quiet ? report(profile) : session.missing.each { |line| say(line) } # A report has those lines.
        say(profile ? "wrote #{session.out}" : "no Ruby process of the command left a profile")
        !session.failed?
      rescue Error, SystemCallError => e
        say(e.message)
        false
      end

      def report(profile)
        err.puts
        Formats.write(:text, profile, err)
        err.puts
      rescue Errno::EPIPE, Errno::EIO
        nil # Nobody reads it, as when the terminal has closed.
      end

      def say(line)
        err.puts "profiler: #{Terminal.safe(line)}"
      rescue Errno::EPIPE, Errno::EIO
        nil
      end
    end
  end
end
