# frozen_string_literal: true

require_relative "../listen/stacks_client"

module Profiler
  module CLI
    # `profiler stacks`: what every thread of a live process is doing now.
    class Stacks < Command
      ABOUT = <<~TEXT
        stacks [options] PID

        Shows what every thread of a live process, and of its workers, is doing now: its state, its labels, how long it
        has been in its request or job, and its stack, with > before the app's frames. It answers even while a thread
        keeps the GVL. The process must be yours, and must have called Profiler.listen or started with
        PROFILER_LISTEN=1.

          profiler stacks 4242
      TEXT

      def run(arguments)
        pid, *extra = parse(arguments, ABOUT) do |parser|
          parser.on("-a", "--all", "Show idle threads and every frame") { @all = true }
          parser.on("--json", "Print JSON, with every thread and every frame") { @json = true }
        end
        raise UsageError, "name one process" if pid.nil? || extra.any?

        answer = client(pid).call
        out.puts(@json ? json(answer) : text(answer))
        answer.failures.each { |line| err.puts "profiler: #{Terminal.safe(line)}" }
        0
      end

      private

      def client(pid)
        StacksClient.new(pid)
      rescue ArgumentError => e
        raise UsageError, e.message
      end

      def text(answer)
        require_relative "../listen/stacks_view"
        StacksView.new(answer, all: @all, colour: Terminal.colour?(out)).to_s
      end

      def json(answer)
        require "json"
        caveats = answer.dumps.flat_map { |dump| dump.caveats.map { |text| "process #{dump.pid}: #{text}" } }
        JSON.pretty_generate("threads" => answer.dumps.flat_map(&:threads).map(&:to_row),
                             "without_gvl" => answer.without_gvl, "warnings" => caveats + answer.failures)
      end
    end
  end
end
