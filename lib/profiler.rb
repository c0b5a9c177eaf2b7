# frozen_string_literal: true

require_relative "profiler/runtime/name_check"
require_relative "profiler/version"
require_relative "profiler/errors"
require_relative "profiler/runtime/extension"
require_relative "profiler/runtime/traps"

# A sampling profiler that writes pprof. These methods run one recording; Recording runs any number beside it.
module Profiler
  Extension.load
  private_constant :Event, :Sampler, :Scope, :Snapshot, :Tables

  # All but the extension loads on first use, so that a program which only has the gem pays next to nothing.
  %i[Browser Continuous Middleware Profile Recording].each do |name|
    autoload name, "#{__dir__}/profiler/#{name.downcase}"
  end
  %w[files/destination files/file_format formats formats/loader options/options profile/catalog profile/merge
     profile/heap_snapshot profile/origin profile/stats runtime/continuations runtime/forks
     runtime/support].each do |path|
    name = File.basename(path).split("_").map(&:capitalize).join.to_sym
    autoload name, "#{__dir__}/profiler/#{path}"
    private_constant name
  end

  # A Timeout or Thread#raise waits for samples that are on their way to a Profile, or they would be lost.
  # Thread.handle_interrupt copies a mask at each call, unless it is frozen and compared by identity.
  UNINTERRUPTED = { Object => :never }.compare_by_identity.freeze
  NO_FEATURES = Hash.new(false).freeze
  private_constant :UNINTERRUPTED, :NO_FEATURES

  # Taking this is atomic, as a Mutex is, but also allowed in a trap handler.
  @permit = [:start]
  @recording = nil
  @last_profile = nil

  class << self
    # Starts recording. Raises Error if it cannot, or already did.
    def start(**options) # rubocop:disable Naming/PredicateMethod
      Extension.check
      Thread.handle_interrupt(UNINTERRUPTED) do
        @permit.pop or raise Error, "already started; for a second recording, use Profiler::Recording.start"
        @recording = begin_recording(options)
      end
      true
    end

    # Returns the Profile, or nil when nothing was started. If `out:` cannot be written, that raises, and .export
    # can still write the profile elsewhere.
    def stop
      return unless supported?

      Thread.handle_interrupt(UNINTERRUPTED) do
        recording = @recording
        @recording = nil
        next unless recording

        @permit << :start
        recording.stop { |profile| @last_profile = profile }
      end
    end

    def running? = (supported? && @recording&.running?) || false

    # Writes what is recorded so far, or else the last profile. Takes what Profile#export takes.
    def export(target, format: nil)
      Extension.check
      profile = @recording&.snapshot || @last_profile or raise Error, "nothing to export: call Profiler.start first"
      profile.export(target, format:)
    end

    # Records the block and returns the Profile. It stops, and writes `out:`, also when the block raises.
    def run(**options)
      raise ArgumentError, "run needs a block" unless block_given?

      begin
        pending = nil
        Thread.handle_interrupt(UNINTERRUPTED) { pending = start(**options) }
        yield
        Thread.handle_interrupt(UNINTERRUPTED) do
          pending = false
          stop || @last_profile
        end
      ensure
        Exits.stop_without_raising(self) if pending
      end
    end

    # A Profile of every reachable object, whose stacks are paths from the roots. It needs no recording, and no other
    # thread runs during the walk. Raises UnsupportedError where that is not safe, or NoMemoryError.
    def heap_snapshot
      Extension.check
      (@heap_snapshot ||= Traps.loading { HeapSnapshot }).take
    end

    # Reads pprof or another format of docs/formats.md, gzipped or not, from a path or an IO. Raises FormatError for
    # anything else.
    def load(source)
      Extension.check
      Loader.load(source)
    end

    # False where this install cannot record. Labels and the integrations then pass work through.
    def supported? = Extension.refusal.nil?

    # What this Ruby and this kernel can do.
    def features = Sampler.main_ractor? ? Support.features : NO_FEATURES

    private

    def watch_continuations = Traps.loading { Continuations }.watch

    def begin_recording(options)
      started = (@loaded ||= Traps.loading { Recording }).start(**options)
    ensure
      @permit << :start unless started
    end
  end
end

require_relative "profiler/integrations"
