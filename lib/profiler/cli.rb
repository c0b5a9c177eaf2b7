# frozen_string_literal: true

require_relative "../profiler"
require_relative "runtime/terminal"
require_relative "cli/command"

module Profiler
  # The `profiler` executable. It exits with 0 on success, 1 on failure and 2 for a wrong command line.
  module CLI
    # The command NAME is the class CLI::Name, a Command, in cli/NAME.rb.
    COMMANDS = {
      "run" => "Profile a Ruby command",
      "dump" => "Get a profile out of a live process",
      "heap" => "Show what holds the memory of a live process",
      "stacks" => "Show what every thread of a live process is doing now",
      "top" => "Watch the busiest methods and endpoints of a live process",
      "report" => "Show where a profile's time or memory went",
      "view" => "Open a profile in a browser, as a flame graph",
      "diff" => "Compare two profiles",
      "compare" => "Run two commands in turns, and tell a change from noise",
      "convert" => "Write a profile in another format",
      "merge" => "Join several profiles into one",
      "doctor" => "Show what works on this machine, and the fix for what does not"
    }.freeze

    class << self
      # Returns the exit status.
      def run(argv, out: $stdout, err: $stderr)
        dispatch(argv, out, err).tap { out.flush }
      rescue UsageError, OptionParser::ParseError => e
        complain(err, e, "Try `#{["profiler", *(argv.first(1) & COMMANDS.keys)].join(" ")} --help`.")
        2
      rescue Errno::EPIPE
        0 # the reader, such as `head`, has all that it wants
      rescue Error, SystemCallError, IOError, NoMemoryError => e
        complain(err, e)
        1
      rescue Interrupt
        130
      end

      private

      def dispatch(argv, out, err)
        name, *arguments = argv
        case name
        when nil then err.puts(help) || 2
        when "help" then dispatch([*arguments.first(1), "--help"], out, err)
        when "-h", "--help" then out.puts(help) || 0
        when "-v", "--version", "version" then out.puts("profiler #{VERSION}") || 0
        else catch(:done) { command(name).new(out, err).run(arguments) }
        end
      end

      def command(name)
        raise UsageError, "unknown command #{name}; the commands are #{COMMANDS.keys.join(", ")}" unless COMMANDS[name]

        require_relative "cli/#{name}"
        const_get(name.capitalize, false)
      end

      def complain(err, error, *advice) = err.puts("profiler: #{Terminal.message(error)}", *advice)

      def help
        <<~TEXT
          Usage: profiler COMMAND [options]

          #{COMMANDS.map { |name, summary| "  #{name.ljust(9)} #{summary}" }.join("\n")}

          `profiler COMMAND --help` describes each, and `profiler --version` prints the version.
        TEXT
      end
    end
  end
  private_constant :CLI
end
