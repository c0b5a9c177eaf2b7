# frozen_string_literal: true

require_relative "../files/output"
require_relative "../listen/heap_client"

module Profiler
  module CLI
    # `profiler heap`
    class Heap < Command
      ABOUT = <<~TEXT
        heap [options] PID

        Takes a snapshot of every object in a live process, and in its workers one at a time. It shows what holds the
        most, and prints the path of the profile. Each process stops while its heap is walked. It must be yours, and
        must have called Profiler.listen or started with PROFILER_LISTEN=1.

          profiler heap -o heap.pb.gz 4242
      TEXT

      def run(arguments)
        pid, *extra = parse(arguments, ABOUT) do |parser|
          parser.on("-o", "--out FILE", "where to write the profile; its extension picks the format") { @target = _1 }
          parser.on("-q", "--quiet", "print no report") { @quiet = true }
        end
        raise UsageError, "name one process" if pid.nil? || extra.any?

        client = client_for(pid)
        path = Output.prepare(@target, "heap")
        profile = client.call.tap { |snapshot| snapshot.export(path) }
        err.puts "", profile.to_s(color: Terminal.colour?(err)), "" unless @quiet
        out.puts path
        0
      end

      private

      def client_for(pid)
        HeapClient.new(pid) { |line| err.puts "profiler: #{Terminal.safe(line)}" }
      rescue ArgumentError => e
        raise UsageError, e.message
      end
    end
  end
end
