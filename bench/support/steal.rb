# frozen_string_literal: true

module Bench
  # The share of CPU time that a virtual machine's host has taken away, which upsets every figure.
  class Steal
    LIMIT = 0.05
    TRIES = Integer(ENV.fetch("TRIES", 3))

    # Runs the block again while too much was stolen. Returns the value of its best run, and whether that was clean.
    def self.avoid
      runs = []
      runs << new.then { |steal| [yield, steal.share] } until runs.size == TRIES || runs.any? { _1.last <= LIMIT }
      value, share = runs.min_by(&:last)
      [value, share <= LIMIT]
    end

    def initialize = @start = ticks

    def share
      user, nice, system, _idle, _iowait, irq, softirq, steal = ticks.zip(@start).map { |now, start| now - start }
      steal.fdiv([user + nice + system + irq + softirq + steal, 1].max)
    end

    private

    def ticks = File.foreach("/proc/stat").first.split[1, 8].map(&:to_i)
  end
end
