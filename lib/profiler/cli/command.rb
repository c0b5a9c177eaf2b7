# frozen_string_literal: true

require "optparse"
require_relative "progress"

module Profiler
  module CLI
    # The command line is wrong.
    class UsageError < Error; end

    # What every command is built on. A subclass defines `run(arguments)`, which returns the exit status. It raises
    # UsageError for a wrong command line, and Profiler::Error or a system error for any other failure.
    class Command
      def initialize(out, err)
        @out = out
        @err = err
      end

      private

      attr_reader :out, :err

      # Yields an OptionParser to define options on, and returns the arguments that are not options. `about` opens
      # the help, after "Usage: profiler ". With `in_order`, options end at the first such argument.
      def parse(arguments, about, in_order: false)
        parser = OptionParser.new("Usage: profiler #{about.chomp}\n\nOptions:", 26, "  ")
        parser.program_name = "profiler"
        parser.version = VERSION
        yield parser if block_given?
        parser.on("-h", "--help", "Show this help") { throw :done, out.puts(parser.help) || 0 }
        # A file's name may be any bytes, on which OptionParser's patterns would raise.
        words = arguments.map { |word| word.valid_encoding? ? word : word.b }
        rest = in_order ? parser.order(words) : parser.permute(words)
        Extension.check if needs_extension?
        rest
      end

      def needs_extension? = true

      # Reads files, directories and "-" (standard input) as one Profile. A block can change each file's.
      def read(paths)
        files = Loader.expand(paths)
        Progress.show(err, "Reading", files.size) do |progress|
          Loader.load_all(inputs(files)) do |profile|
            progress.step
            block_given? ? yield(profile) : profile
          end
        end
      end

      def inputs(paths)
        raise UsageError, "name a profile to read" if paths.empty?

        paths.map { |path| path == "-" ? $stdin : path }
      end
    end
  end
end
