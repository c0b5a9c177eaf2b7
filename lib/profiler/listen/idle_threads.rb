# frozen_string_literal: true

require_relative "../profile/origin"
require_relative "../reporter"

module Profiler
  # Tells the threads of a ThreadDump that wait for work, by the rules of Reporter::Idle. Here a name may have no class.
  module IdleThreads
    # By file, the methods in which a server waits for work.
    SERVER_LOOPS = { %r{/puma/(?:single|cluster|cluster/worker)\.rb\z} => /\brun\z/,
                     %r{/sidekiq/(?:cli|processor)\.rb\z} => /\b(?:run|fetch)\z/ }.freeze
    FOR_WORK = /(?:\A|Queue#)(?:pop|shift|deq)\z/

    class << self
      # One that has just woken and queues for the GVL has had nothing to do either.
      def idle?(entry)
        leaf = entry.frames.first&.name
        return false unless leaf && %w[blocked gvl_wait].include?(entry.state)
        return false if Reporter::Idle::WORK_LABELS.any? { |key| entry.labels.key?(key) }

        (FOR_WORK.match?(leaf) || Reporter::Idle::FOR_ANYTHING.match?(leaf)) && waits_for_work?(entry, leaf)
      end

      private

      def waits_for_work?(entry, leaf)
        library = entry.frames.take_while { |frame| Origin.of(frame.name, frame.file).kind != :app }
        return true if library.any? { |frame| server_loop?(frame) }

        entry.name != "main" && entry.frames.size <= Reporter::Idle::SHALLOW &&
          (library.size == entry.frames.size || FOR_WORK.match?(leaf))
      end

      def server_loop?(frame) = SERVER_LOOPS.any? { |file, name| file.match?(frame.file) && name.match?(frame.name) }
    end
  end
  private_constant :IdleThreads
end
