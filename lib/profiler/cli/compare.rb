# frozen_string_literal: true

require "stringio"
require_relative "../reporter/comparison"
require_relative "../run/shell_command"
require_relative "comparing"
require_relative "recording_flags"

module Profiler
  module CLI
    # `profiler compare`
    class Compare < Comparing
      ABOUT = <<~TEXT
        compare [options] 'A' 'B'

        Runs two shell commands in turns, in random order after a warm-up, and gives the change from A to B with a
        95% interval: in total, and for the methods that moved by more than their noise. It measures CPU time unless
        --type says otherwise. With --fail-over it runs on until the interval is clear of that limit. The PROFILER_*
        variables of `profiler run` apply.

          profiler compare 'ruby old.rb' 'ruby new.rb'
          profiler compare 'cd ../main && bin/bench' 'bin/bench' --fail-over 10 --format markdown
          profiler compare 'ruby old.rb' 'ruby new.rb' --type alloc_objects --focus Cart --runs 3
      TEXT
      RUNS = 10
      CAP = 4 # times the runs
      FORMATS = %w[text markdown json].freeze
      STATUSES = { fail: 1, undecided: 3 }.freeze

      def run(arguments)
        lines = parse_lines(arguments)
        comparison = measure(lines)
        answer(comparison)
        write_page(comparison.pair, options[:out]) if options[:out]
        conclude(comparison)
      rescue ShellCommand::Failure => e
        err.puts(e.output.map { |line| "  #{Terminal.safe(line.tr("\t", " "))}" }) if e.output.any?
        raise
      end

      private

      def parse_lines(arguments)
        options.update(type: "cpu", runs: RUNS)
        lines = parse(arguments, ABOUT) { |parser| define_options(parser) }
        raise UsageError, "name two commands, each in quotes" unless lines.size == 2 && lines.all?(/\S/)

        check_runs
        options[:out]&.then { |path| Overwriting.refuse(Output.prepare(path, "compare"), :html, []) }
        lines
      end

      def define_options(parser)
        parser.on("--runs N", /\A\d{1,5}\z/, "Runs of each command (default: #{RUNS})") { options[:runs] = _1.to_i }
        gate_option(parser, "Exit with 0 if B is under this, 1 if over, 3 if undecided")
        parser.on("--max-runs N", /\A\d{1,5}\z/, "Where --fail-over gives up (default: #{CAP} times --runs)") do |count|
          options[:max_runs] = count.to_i
        end
        parser.on("--format FORMAT", FORMATS, FORMATS.join(", ")) do |name|
          options.update(json: name == "json", markdown: name == "markdown")
        end
        page_option(parser)
        parser.on("-q", "--quiet", "Show no progress") { options[:quiet] = true }
        report_flags(parser)
      end

      # The runs are yet to come.
      def time_options(_parser) = nil

      def check_runs
        raise UsageError, "--runs must be at least 2, since one run shows no noise" if options[:runs] < 2
        return unless options[:max_runs]

        raise UsageError, "--max-runs is only for --fail-over" unless options[:fail_over]
        raise UsageError, "--max-runs must be at least 2" if options[:max_runs] < 2
      end

      def looks
        runs = options[:runs]
        Reporter::Comparison.looks(runs, options[:fail_over] ? options.fetch(:max_runs, CAP * runs) : runs)
      end

      # Objects are all counted, so that the same code gives the same number.
      def recording_options
        memory = options[:type].downcase[/\A\s*(alloc|inuse)_/, 1]
        needed = memory ? { allocations: 1, heap: memory == "inuse" } : {} # : Hash[Symbol, untyped]
        needed.merge(RecordingFlags.new.options.except(:out))
      end

      def measure(lines)
        commands = Reporter::Comparison::SIDES.zip(lines).map do |name, line|
          ShellCommand.new(name, line.to_s, recording_options)
        end
        warm_up(commands)
        rounds = [] # : Array[Array[Profile]]
        comparisons = looks.lazy.map do |count|
          run_rounds(commands, rounds, count)
          Reporter::Comparison.new(lines, rounds, looks: looks.size, **report_options).tap(&:check)
        end
        comparisons.find { |comparison| comparison.verdict != :undecided || rounds.size == looks.last }
      end

      # A sample type or a label that is not there shows now, and not after all the runs.
      def warm_up(commands)
        progress("Warming up", 0, 1) do
          Reporter::Diff.of(commands.fetch(0).record, commands.fetch(1).record, **options).document
        end
      end

      def run_rounds(commands, rounds, count)
        progress("Round", rounds.size, count) do
          profiles = commands.shuffle.to_h { |command| [command, command.record] }
          rounds << commands.map { |command| profiles.fetch(command) }
        end
      end

      # Yields for each step that is left. A terminal gets one line that changes, and a log a line for each.
      def progress(title, done, total)
        io = options[:quiet] ? StringIO.new : err #: untyped
        Progress.show(io, title, total) do |line|
          total.times do |step|
            line.step
            next if step < done

            io.puts "#{title}#{" #{step + 1} of #{total}" if total > 1}" unless io.tty?
            yield
          end
        end
      end

      def answer(comparison)
        return show(comparison.document) if options[:json] || !options[:markdown]

        out.puts Reporter::Comparison::Markdown.new(comparison)
      end

      # The output may have gone to a file, and the log should say why the job failed.
      def conclude(comparison)
        status = STATUSES.fetch(comparison.verdict, 0)
        err.puts "profiler: #{comparison.conclusion}" unless status.zero? || out.tty?
        status
      end
    end
  end
end
