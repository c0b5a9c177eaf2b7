# frozen_string_literal: true

# What the C extension defines, for an install that has none. Whatever an app's own work passes through does nothing,
# and whatever would give a result raises UnsupportedError.
module Profiler
  def self.with_labels(_labels = nil)
    raise ArgumentError, "with_labels needs a block" unless block_given?

    yield
  end

  def self.event(_kind, _name)
    raise ArgumentError, "event needs a block" unless block_given?

    yield
  end

  def self.label(_labels) = false # rubocop:disable Naming/PredicateMethod

  # Answers every call with the reason that there is no extension.
  module Absent
    private

    def method_missing(*_call) = Extension.check # rubocop:disable Style/MissingRespondToMissing
  end
  private_constant :Absent

  # Can do nothing, and cannot start.
  class Sampler
    extend Absent

    FEATURES = %i[gvl_states sleeper_classes fiber_storage allocations_with_ractors native_frames
                  native_stacks].to_h { |name| [name, false] }.freeze

    def self.native_lines? = false
    def self.signal_capture? = false
    def self.main_ractor? = true
    def self.perf? = false
    def self.kernel_frames? = false
    def self.ignore_current_thread = nil
    def self.before_fork = nil
    def self.after_fork = nil
    def self.shut_down = nil
  end

  # Keeps no labels.
  class Scope
    def self.enter_span(_id, _root) = nil
    def self.leave_span = false # rubocop:disable Naming/PredicateMethod
    def self.pass_to(thread) = thread
    def self.current = nil
    def self.moment = 0
    def self.leave_blocks_since(_moment) = nil

    def initialize(_labels) = super()
    def open = self
    def update(_labels) = self
    def work = yield
    def close = nil
    def endpoint = nil
  end

  # No recording wants one.
  class Event
    def self.start(_kind) = nil
  end

  # No thread can be read.
  module Threads
    extend Absent
  end

  # Nor can anything listen.
  module ChannelServer
    extend Absent
  end

  class Deadline; end # rubocop:disable Lint/EmptyClass
  class Snapshot; end # rubocop:disable Lint/EmptyClass

  # No profile can be made or read.
  class Tables
    extend Absent
  end

  # Nothing is recorded, so nothing needs Rails' hooks.
  module RailsWatch
    def self.start = nil
  end
  private_constant :ChannelServer, :Deadline, :RailsWatch, :Threads
end
