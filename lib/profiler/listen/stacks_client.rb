# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "family"

module Profiler
  # Gets a ThreadDump from a live process and from every descendant of it that listens.
  #
  # Each is asked twice. Its native thread answers at once, and Ruby's fuller answer is used if it follows soon.
  class StacksClient
    # Seconds. Ruby code gives up the GVL every tenth of one.
    RUBY_WAIT = 0.25
    NATIVE_WAIT = 5

    SILENT = "it does not answer: it is stopped, or is stalled and has an older version of profiler"

    # `without_gvl` are the pids of those whose Ruby threads did not answer.
    Answer = Struct.new(:dumps, :without_gvl, :failures)

    def initialize(pid)
      @pid = Family.pid(pid)
    end

    # Raises Error if no process answered.
    def call
      Family.open(@pid) do |family|
        [Channel::NATIVE_STACKS, Channel::STACKS].each { |kind| family.ask(kind) }
        native = from_native(family)
        raise Error, family.failures("stacks").join("; ") if native.empty?

        fuller = from_ruby(family.channels, native)
        late = native.reject { |dump| fuller.any? { |other| other.pid == dump.pid } }
        Answer.new((fuller + late).sort_by(&:pid), late.map(&:pid), family.failures("stacks"))
      end
    end

    private

    def from_native(family)
      deadline = Clock.now + NATIVE_WAIT
      family.gather { |channel| channel.wait_until(deadline) ? channel.read_threads : raise(Error, SILENT) }
    end

    def from_ruby(channels, native)
      deadline = Clock.now + RUBY_WAIT
      channels.each_with_index.filter_map do |channel, index|
        channel.read_threads(timeout: RUBY_WAIT).restore_holder(native[index]) if channel.wait_until(deadline)
      rescue Error, SystemCallError
        nil # The native answer stands.
      end
    end
  end
  private_constant :StacksClient
end
