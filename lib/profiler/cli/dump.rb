# frozen_string_literal: true

require_relative "../listen/client"
require_relative "../files/output"
require_relative "recording_flags"

module Profiler
  module CLI
    # `profiler dump`: the twin of `rake profiler:dump`.
    class Dump < Command
      ABOUT = <<~TEXT.freeze
        dump [options] PID [SECONDS]

        Records a live process, and its workers, for SECONDS (#{Client::DEFAULT_SECONDS} by default, or a time such as 30s or 2m), and
        prints the path of the profile. The process must be yours, and must have called Profiler.listen or started
        with PROFILER_LISTEN=1.

          profiler dump --mode cpu -o puma.html 4242 30s
      TEXT

      def run(arguments)
        flags = RecordingFlags.new
        seconds = Client::DEFAULT_SECONDS
        pid, given, *extra = parse(arguments, ABOUT) do |parser|
          parser.on("-s", "--seconds SECONDS", "how long to record, such as 30s or 2m") { |text| seconds = text }
          flags.define(parser, except: [:threads])
        end
        raise UsageError, "name one process, and at most a number of seconds" if pid.nil? || extra.any?

        options = flags.options
        client = flags.usage do
          Client.new(pid, given || seconds, options) { |line| err.puts "profiler: #{Terminal.safe(line)}" }
        end
        path = Output.prepare(options[:out], "dump")
        out.puts client.call.export(path)
        0
      end
    end
  end
end
