# frozen_string_literal: true

require_relative "background"
require_relative "clock"
require_relative "exits"
require_relative "log"

module Profiler
  # A bounded queue, worked off in the background. When it is full, the oldest item is dropped.
  #
  # Its thread exists only while there is work, because any thread hides Ruby's deadlock error. At exit it
  # drains, within `exit_wait` seconds unless that is nil. A forked child starts empty: what was queued is the
  # parent's to do.
  class WorkQueue
    # Seconds that an idle thread waits for more work before it ends.
    LINGER = 0.2

    # The block does one item; what it raises is logged once. `on_drop` is called with each item dropped.
    #
    # With `gather`, the block gets an Array of all that is waiting, and after each the thread rests for that many
    # seconds, or until the queue is a quarter full. That spares a busy process most of the thread's wake-ups.
    def initialize(name, limit:, log:, gather: nil, exit_wait: 5, on_drop: nil, &work)
      @name = name
      @limit = limit
      @log = log
      @gather = gather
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
        @arrived.signal unless @resting && !filling?
        @thread ||= Background.thread(@name) { work_off }
        Exits.at_exit_once(self) { drain_at_exit } if @exit_wait
        @items.shift([@items.size - @limit, 0].max)
      end
      dropped.each { |oldest| @on_drop&.call(oldest) }
      self
    end

    # How many items are waiting or being done.
    def size = synchronize { unfinished }

    # Waits until all is done, for at most `seconds`. Returns whether it is.
    def drain(seconds)
      deadline = Clock.now + seconds
      synchronize do
        @arrived.signal unless @items.empty?
        while unfinished.positive? && (left = deadline - Clock.now).positive?
          @finished.wait(@lock, left)
        end
        unfinished.zero?
      end
    end

    private

    def unfinished = @items.size + @busy
    def filling? = @items.size * 4 >= @limit

    def reset
      @pid = Process.pid
      @items = []
      @thread = nil
      @resting = false
      @busy = 0
      @arrived = ConditionVariable.new
      @finished = ConditionVariable.new
    end

    def synchronize
      @lock.synchronize do
        reset unless @pid == Process.pid
        yield
      end
    end

    def drain_at_exit
      seconds = @exit_wait or return
      @log.once(:exit, "the #{@name} left #{size} unfinished at exit, after #{seconds} s") unless drain(seconds)
    end

    def work_off
      while (items = take)
        @log.guard("run the #{@name}") { @work.call(@gather ? items : items.first) }
        rest
      end
    ensure
      synchronize { leave if @thread == Thread.current }
    end

    # The thread leaves under the lock, so that no push counts on it.
    def take
      synchronize do
        @arrived.wait(@lock, LINGER) if @items.empty?
        next leave if @items.empty?

        @items.shift(@busy = @gather ? @items.size : 1)
      end
    end

    def rest
      synchronize do
        @busy = 0
        @finished.broadcast
        next if @gather.nil? || filling?

        @resting = true
        @arrived.wait(@lock, @gather)
        @resting = false
      end
    end

    def leave
      @busy = 0
      @resting = false
      @thread = nil
    end
  end
  private_constant :WorkQueue
end
