# frozen_string_literal: true

require_relative "events/event_sources"
require_relative "options/options"
require_relative "profile"
require_relative "profile/memory_track"
require_relative "profile/unsampled_time"
require_relative "runtime/caveats"
require_relative "runtime/process_memory"
require_relative "runtime/support"

module Profiler
  # One recording. Any number can run at once, each with its own options, and any thread may flush or stop one.
  class Recording
    STATES = %i[running blocked gvl_wait gc].freeze
    private_constant :STATES

    private_class_method :new

    # Takes the options of Profiler.start. If a Timeout or Thread#raise ends the call, nothing is left running.
    def self.start(**options)
      Extension.check
      recording = nil #: Recording?
      started = Thread.handle_interrupt(UNINTERRUPTED) { recording = new(Options.resolve(options)) }
    ensure
      recording&.discard unless started
    end

    def initialize(options)
      Support.prepare(options)
      EventSources.watch if options[:events]
      @options = options
      @notes = {}
      @unnamed = []
      @unwritten = []
      @pid = Process.pid
      @out = anchor(options[:out])
      @memory = ProcessMemory.for(options)
      @sampler = Sampler.start(options)
      Exits.add(self, memory: options[:allocations] || options[:heap]) if @out
    end

    def running? = @sampler.running?

    # The Profile since the last flush, or nil once stopped. The recording goes on with no gap.
    def flush
      Inheritance.watch_pools
      Thread.handle_interrupt(UNINTERRUPTED) { profile_of(measured(@sampler.flush)).tap { @memory&.restart } }
    end

    # Like #flush, but the next flush will hold these samples too.
    def snapshot = profile_of(measured(@sampler.peek))

    # Nanoseconds of wall time in each state since the last flush. Far cheaper than a Profile.
    def totals = STATES.zip(@sampler.totals).to_h

    # Ends the recording at once, and leaves the work of making its Profile to a later #stop.
    def finish
      Thread.handle_interrupt(UNINTERRUPTED) { measured(@sampler.stop)&.then { |snapshot| @unnamed << snapshot } }
      self
    end

    # Ends the recording with no Profile.
    def discard
      Exits.remove(self)
      @sampler.discard
      @unnamed.clear
      nil
    end

    # Ends the recording, writes `out:` and returns the Profile since the last flush; nil if that was done already.
    # When `out:` cannot be written that raises, and a second call returns the Profile. A block is given the
    # Profile before it is written.
    def stop
      Thread.handle_interrupt(UNINTERRUPTED) do
        Exits.remove(self)
        profile = profile_of(measured(@sampler.stop) || @unnamed.pop)
        next @unwritten.pop unless profile

        yield profile if block_given?
        write(profile)
      end
    end

    def inspect = "#<#{self.class} #{running? ? "running" : "stopped"}>"

    private

    attr_reader :sampler

    # Leaves out the waits of the threads and fibers that are still there at its end.
    def as_request = tap { @sampler.as_request }

    # From now on counts no Symbol or deduplicated String as an allocation.
    def skip_interned = tap { @sampler.skip_interned }

    # From now on keeps the objects of its live heap from dying, up to so many bytes. Lets go of those kept so far.
    def keep_alive(bytes) = @sampler.keep_alive(bytes)

    # The count and the nanoseconds of one kind of event since the last flush, or nil if it is not recorded.
    def event_totals(kind) = @sampler.event_totals(kind)

    # Adds to the stats of its profile.
    def note(**stats) = @notes.merge!(stats.compact)

    # The program may change its directory before the end.
    def anchor(out) = out && Destination.path?(out) ? File.absolute_path(out) : out

    # A forked child never writes over its parent's file.
    def write(profile)
      @unwritten << profile
      profile.export(@out) if @out && @pid == Process.pid
      @unwritten.clear
      profile
    end

    # The process is measured before naming takes memory of its own.
    def measured(snapshot) = snapshot&.tap { @memory&.measure(last: !running?) }

    def profile_of(snapshot)
      return unless snapshot

      tables, facts = snapshot.resolve
      facts.delete(:sizes)&.then { |sizes| facts[MemoryTrack::KEY] = MemoryTrack.recorded(sizes, tables.time_nanos) }
      tables, stats = UnsampledTime.redistribute(tables, stats_of(facts))
      Profile.new(tables, stats)
    end

    def stats_of(facts)
      Caveats.add_to(facts, @options)
      facts[:mode] = @options[:mode]
      facts[:interval] = @options[:interval]
      facts[:pid] = Process.pid
      facts[:ruby] = RUBY_VERSION
      facts[:jit] = JIT.enabled
      facts[:options] = Options.describe(@options)
      @memory&.then { |memory| facts.merge!(memory.stats) }
      facts.merge!(@notes)
    end
  end
end
