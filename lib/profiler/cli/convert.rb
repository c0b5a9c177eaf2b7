# frozen_string_literal: true

require_relative "writing"

module Profiler
  module CLI
    # `profiler convert`
    class Convert < Writing
      ABOUT = <<~TEXT
        convert [options] INPUT OUTPUT

        Reads pprof, folded stacks, or a file of stackprof, vernier or speedscope, and writes the format that
        OUTPUT ends in: .pb.gz, .html, .folded, .speedscope.json, .trace.json or .txt. With --format alone it
        writes to standard output.

          profiler convert app.pb.gz app.speedscope.json
          profiler convert app.pb.gz --type cpu --format folded | flamegraph.pl > cpu.svg
      TEXT

      def run(arguments)
        paths = parse_paths(arguments, ABOUT)
        target = options[:out] || (paths.pop if paths.size == 2) || ("-" if options[:format] && paths.one?)
        raise UsageError, "name one INPUT and one OUTPUT, or use --out" unless target

        write(paths, target)
      end
    end
  end
end
