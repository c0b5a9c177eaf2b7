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

    # Returns a lambda that sends a token round a ring of threads, so that the GVL changes hands at every message.
    def ring(threads)
      queues = Array.new(threads) { Queue.new }
      queues.each_cons(2) { |from, to| Thread.new { loop { to << (from.pop + 1) } } }
      ->(laps) { laps.times { (queues.first << 0) && queues.last.pop } }.tap { |send| send.call(1) }
    end

    def idle_threads(count)
      threads = Array.new(count) { Thread.new { sleep } }
      Thread.pass until threads.all?(&:stop?)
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
