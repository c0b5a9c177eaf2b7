# frozen_string_literal: true

require_relative "comparing"

module Profiler
  module CLI
    # `profiler diff`
    class Diff < Comparing
      ABOUT = <<~TEXT
        diff [options] BEFORE AFTER

        Shows what grew and what shrank. Each side is a file or a directory of them. Time in JIT code counts
        as its method's, so a run with a JIT compares with one without. One run of each side cannot tell a change
        in time from noise; `profiler compare` can. Given one folder and a span of time, it compares that with
        the time before it, scaled by their lengths.

          profiler diff tmp/monday tmp/tuesday --per request --by endpoint
          profiler diff tmp/continuous --at 14:03 --against 1h
          profiler diff main.pb.gz branch.pb.gz --out diff.html
          profiler diff early.pb.gz late.pb.gz --type inuse_space --by line
      TEXT

      def run(arguments)
        paths = parse_paths(arguments)
        diff = read_diff(paths)
        show(Progress.show(err, "Summing") { diff.document })
        write_page(diff.pair, options[:out]) if options[:out]
        gate(diff.pair, options[:fail_over]) if options[:fail_over]
        0
      end

      private

      def parse_paths(arguments)
        paths = parse(arguments, ABOUT) { |parser| define_options(parser) }
        unless paths.size == 2 || (paths.one? && times.any?)
          raise UsageError, "name two profiles, BEFORE and AFTER, or one folder and a span of it with --at or --since"
        end

        Overwriting.refuse(options[:out], :html, paths) if options[:out]
        paths
      end

      def read_diff(paths)
        base = paths.first(1) unless paths.uniq.one? && times.any?
        before, after, scale = read_sides(base, paths.last(1), by_minute: by_minute?)
        Reporter::Diff.of(before, after, scale:, **report_options)
      end

      def define_options(parser)
        parser.on("--per UNIT", "Divide each side by its count of these: request, job,",
                  "test, file, second, minute or hour") { |word| options[:per] = UTF8.scrub(word).strip.downcase }
        gate_option(parser, "Exit with 1 if the total grew by more")
        page_option(parser)
        report_flags(parser)
        against_option(parser)
      end

      def gate(pair, allowed)
        out.flush
        # A mistyped filter or a run that recorded nothing would otherwise pass for ever.
        raise Error, "AFTER has no samples to judge, so --fail-over cannot pass" if pair.after.total.zero?
        return if pair.growth <= allowed

        raise Error, "the total grew #{pair.growth.finite? ? "by #{pair.growth.round(2)}%" : "from nothing"}, " \
                     "which is over #{format("%g", allowed)}%"
      end
    end
  end
end
