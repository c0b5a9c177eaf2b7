# frozen_string_literal: true

require_relative "../runtime/clock"

module Profiler
  module CLI
    # One line that shows that long work goes on. Only a terminal gets it, and only after a moment.
    class Progress
      DELAY = 0.5

      def self.show(io, title, total = 1)
        progress = new(io, title, total)
        thread = Thread.new { progress.draw } if io.tty?
        yield progress
      ensure
        thread&.kill&.join
      end

      def initialize(io, title, total)
        @io = io
        @title = title
        @total = total
        @done = 0
      end

      def step = @done += 1

      # Runs until its thread is killed.
      def draw
        drawn = false
        start = Clock.now
        while sleep(DELAY)
          drawn = true
          seconds = (Clock.now - start).round
          @io.print "\r\e[K#{@title}#{" #{@done} of #{@total}" if @total > 1}... #{seconds} s"
        end
      ensure
        @io.print "\r\e[K" if drawn
      end
    end
  end
end
