# frozen_string_literal: true

require_relative "../files/output"
require_relative "../listen/family"
require_relative "recording_flags"
require_relative "top/board"
require_relative "top/live_view"
require_relative "top/watch"

module Profiler
  module CLI
    # `profiler top`.
    class Top < Command
      ABOUT = <<~TEXT
        top [options] PID

        Shows what a live process and its workers are busy with, and keeps that up to date. The process must be yours,
        and must have called Profiler.listen or started with PROFILER_LISTEN=1. In a terminal the last line lists the
        keys. Otherwise it prints one plain snapshot after another.

          profiler top 4242
          profiler top -n 1 -d 5s --type cpu 4242 | cat
      TEXT
      DELAY = 2
      LEAST_DELAY = 0.1
      INTERVAL = 10_000
      POLL = 0.05

      def run(arguments)
        pid = read_arguments(arguments)
        @path &&= Output.prepare(@path, "top")
        Watch.open(pid, @delay, { interval: @interval }) do |watch|
          board = Board.new(watch, @view)
          live? ? show_live(board) : print_snapshots(watch, board)
          err.puts "profiler: process #{pid} has ended" if watch.ended?
        ensure
          wrote(watch.seen.export(@path)) if @path && watch.seen?
        end
        0
      end

      private

      def live? = out.respond_to?(:tty?) && out.tty? && ENV["TERM"] != "dumb"

      def read_arguments(arguments)
        @view = {}
        @delay = DELAY
        @interval = INTERVAL
        RecordingFlags.new.usage do
          pids = parse(arguments, ABOUT) { |parser| define_view(parser) && define_run(parser) }
          raise UsageError, "name one process" unless pids.one?
          raise UsageError, "--delay must be at least #{LEAST_DELAY} seconds" if @delay < LEAST_DELAY
          raise UsageError, "--count must be at least 1" if @count&.<(1)

          Family.pid(pids.first)
        end
      end

      def define_view(parser)
        parser.on("--by WHAT", Board::VIEWS, "#{Board::VIEWS.join(", ")} (default method)") { @view[:by] = _1 }
        parser.on("--type TYPE", %w[wall cpu], "wall or cpu (default wall)") { @view[:cpu] = _1 == "cpu" }
        parser.on("--sort ORDER", %w[self total], "self or total (default self)") { @view[:total] = _1 == "total" }
        parser.on("--app", "fold gems and C into the app's method that called them") { @view[:app] = true }
      end

      def define_run(parser)
        interval = Options::TABLE.fetch(:interval)
        parser.on("-d", "--delay SECONDS", "between updates (default #{DELAY})") { @delay = Channel.seconds(_1) }
        parser.on("-n", "--count N", OptionParser::DecimalInteger, "end after so many updates") { @count = _1 }
        parser.on("-o", "--out FILE", "write what was seen there at the end, and on the key s") { @path = _1 }
        parser.on("--interval TIME", "between samples (default 10ms)") do |text|
          @interval = interval.parse(text, as: interval.flag)
        end
      end

      # The alternate screen takes what it showed with it.
      def show_live(board)
        view = LiveView.new(board, Screen.new($stdin, out), @path)
        view.run(@count)
        out.puts board.lines(colour: Terminal.colour?(out)) if @count
      ensure
        view&.saved&.each { |path| wrote(path) unless @path }
      end

      def wrote(path) = err.puts("profiler: wrote #{Terminal.safe(path)}")

      def print_snapshots(watch, board)
        until watch.ended? || watch.updates == @count
          next sleep(POLL) unless watch.update

          out.puts "" if watch.updates > 1
          out.puts board.lines
          out.flush
        end
      end
    end
  end
end
