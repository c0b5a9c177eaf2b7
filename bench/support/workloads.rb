# frozen_string_literal: true

require "rbconfig"
require "tmpdir"

module Bench
  # Fixed amounts of work.
  module Workloads
    module_function

    def fib(number) = number < 2 ? number : fib(number - 1) + fib(number - 2)
    def descend(depth, &) = depth.zero? ? yield : descend(depth - 1, &)

    def while_loop(limit)
      index = sum = 0
      while index < limit
        sum ^= index
        index += 1
      end
      sum
    end

    def times_loop(limit)
      sum = 0
      limit.times { |index| sum ^= index * 3 }
      sum
    end

    def hash_loop(limit)
      table = { 0 => 1, 1 => 2, 2 => 3, 3 => 4 }
      sum = 0
      limit.times { |index| sum ^= table[index & 3] }
      sum
    end

    # A token goes round a ring of threads, so the GVL changes hands at every message.
    def pass_messages(threads, laps)
      queues = Array.new(threads) { Queue.new }
      ring = queues.zip(queues.rotate).map { |from, to| Thread.new { laps.times { to << (from.pop + 1) } } }
      queues.first << 0
      ring.each(&:join)
    end

    def rdoc(*files)
      require "rdoc/rdoc"
      sources = files.map { |file| File.join(RbConfig::CONFIG["rubylibdir"], file) }
      Dir.mktmpdir { |folder| RDoc::RDoc.new.document(["--quiet", "--ri", "--op", "#{folder}/doc", *sources]) }
    end

    # How many of `unit` take about this long, once it is warm and compiled.
    def count_for(seconds, unit)
      40.times { yield unit }
      [(unit * 10 * seconds / Bench.cpu { 10.times { yield unit } }).round, 1].max
    end
  end
end
