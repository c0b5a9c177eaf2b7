# frozen_string_literal: true

require_relative "background"
require_relative "log"

module Profiler
  # A bounded queue, worked off in the background. When it is full, the oldest item is dropped.
  #
  # Its threads exist only while there is work, because any thread hides Ruby's deadlock error. At exit it
  # drains, within `exit_wait` seconds. A forked child starts empty: what was queued is the parent's to do.
  class Backlog
    # Seconds that an idle thread waits for more work before it ends.
    LINGER = 0.2

    # The block does one item; what it raises is logged once. `on_drop` is called with each item dropped.
    # With one thread, items are done in order. More are started, up to `threads`, only while items pile up.
    def initialize(name, limit:, log:, threads: 1, exit_wait: 5, on_drop: nil, &work)
      @name = name
      @limit = limit
      @log = log
      @max_threads = threads
      @exit_wait = exit_wait
      @on_drop = on_drop
      @work = work
      @lock = Mutex.new
      reset
    end

    # Never waits for the work.
    def push(item)
      dropped = synchronize do
        @items << item
        @arrived.signal
        @threads << Background.thread(@name) { work_off } if @threads.size < [@items.size, @max_threads].min
        arm_exit
        @items.shift([@items.size - @limit, 0].max)
      end
      dropped.each { |oldest| @on_drop&.call(oldest) }
      self
    end

    # How many items are waiting or being done.
    def size = synchronize { unfinished }

    # Waits until all is done, for at most `seconds`. Returns whether it is.
    def drain(seconds)
      deadline = now + seconds
      synchronize do
        while unfinished.positive? && (left = deadline - now).positive?
          @finished.wait(@lock, left)
        end
        unfinished.zero?
      end
    end

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
    def unfinished = @items.size + @busy

    def reset
      @pid = Process.pid
      @items = []
      @threads = []
      @busy = 0
      @arrived = ConditionVariable.new
      @finished = ConditionVariable.new
      @exit_armed = false
    end

    def synchronize
      @lock.synchronize do
        reset unless @pid == Process.pid
        yield
      end
    end

    # Armed anew after it has run, since an at_exit block that runs later may push too.
    def arm_exit
      return if @exit_armed

      @exit_armed = true
      at_exit do
        @log.once(:exit, "the #{@name} left #{size} unfinished at exit, after #{@exit_wait} s") unless drain(@exit_wait)
        @exit_armed = false
      end
    end

    def work_off
      while (taken = take)
        perform(taken.first)
      end
    ensure
      synchronize { @threads.delete(Thread.current) }
    end

    # An Array of one item, or nil. A thread leaves under the lock, so that no push counts on it.
    def take
      synchronize do
        @arrived.wait(@lock, LINGER) if @items.empty?
        if @items.empty?
          @threads.delete(Thread.current)
          next
        end
        @busy += 1
        @items.shift(1)
      end
    end

    def perform(item)
      @log.guard("run the #{@name}") { @work.call(item) }
    ensure
      synchronize do
        @busy -= 1
        @finished.broadcast if unfinished.zero?
      end
    end
  end
  private_constant :Backlog
end
