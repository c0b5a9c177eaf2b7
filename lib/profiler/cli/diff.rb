# frozen_string_literal: true

require_relative "reading"

module Profiler
  module CLI
    # `profiler diff`
    class Diff < Reading
      ABOUT = <<~TEXT
        diff [options] BEFORE AFTER

        Shows what grew and what shrank. Each side is a file or a directory of them. Time in JIT code counts
        as its method's, so a run with a JIT compares with one without.

          profiler diff main.pb.gz branch.pb.gz --type cpu --fail-over 10
          profiler diff main.pb.gz branch.pb.gz --out diff.html
          profiler diff early.pb.gz late.pb.gz --type inuse_space --by line
      TEXT

      def run(arguments)
        paths = parse(arguments, ABOUT) do |parser|
          own_options(parser)
          display_options(parser)
          filter_options(parser)
          folding_options(parser)
        end
        raise UsageError, "name two profiles, BEFORE and AFTER" unless paths.size == 2

        diff = Reporter::Diff.new(read(paths.first(1)), read(paths.last(1)), **report_options)
        show(Progress.show(err, "Summing") { diff.document })
        write_page(diff) if @page
        gate(diff.growth)
      end

      private

      def own_options(parser)
        parser.on("--fail-over PERCENT", /\A\d+(?:\.\d+)?%?\z/, "Exit with 1 if the total grew by more") do |percent|
          @allowed = percent.to_f
        end
        parser.on("-o", "--out FILE.html", "Also write a differential flame graph") do |path|
          raise UsageError, "--out must end in .html, and #{path} does not" unless Formats.choose(nil, path) == :html

          @page = path
        end
      end

      def write_page(diff)
        before, after = diff.profiles
        Progress.show(err, "Writing") { Destination.open(@page) { |io| Formats.write(:html, after, io, base: before) } }
        err.puts "Wrote #{Terminal.safe(@page)}"
      end

      def gate(growth)
        allowed = @allowed
        return 0 unless allowed && growth > allowed

        out.flush
        err.puts "profiler: the total grew #{growth.finite? ? "by #{growth.round(2)}%" : "from nothing"}, " \
                 "which is over #{format("%g", allowed)}%"
        1
      end
    end
  end
end
