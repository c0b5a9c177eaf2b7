# frozen_string_literal: true

module Profiler
  module Reporter
    # Finds the waits of threads that have nothing to do, which would otherwise swamp a server's wall time.
    # A wait inside a request, a job or a span is never one of them.
    class Idle
      FOR_WORK = /Queue#(?:pop|shift|deq)\z|ConditionVariable#wait\z|Mutex#sleep\z/
      FOR_ANYTHING = /[#.](?:sleep|select|accept|join|wait|wait_readable|wait2|waitpid2?)\z/
      SERVER_LOOPS = /\A(?:Puma::(?:Single|Cluster|Cluster::Worker)#run|Sidekiq::CLI#run|Sidekiq::Processor#fetch)\z/
      WORK_LABELS = %w[endpoint job span_id].freeze

      # A pool waits near the root of its thread. Deeper down, the same call is work that waits for a resource.
      SHALLOW = 12

      def initialize(selection)
        @selection = selection
        @tables = selection.tables
        @sites = selection.catalog.sites
        @stacks = @tables.row_stacks
      end

      def rows
        waiting = @selection.labels.map { |set| set["state"] == "blocked" && WORK_LABELS.none? { set.key?(_1) } }
        return [] if waiting.none?

        waits = @selection.catalog.group { |site| wait(site.name) unless site.origin.native? || site.kind == :jit }
        leaves = @tables.row_leaves(waits.ids)
        (1..@tables.row_count).select { |row| waiting[@selection.row_labels[row]] && idle?(row, waits.keys[leaves[row]]) }
      end

      private

      def wait(name)
        return :work if FOR_WORK.match?(name)

        FOR_ANYTHING.match?(name) ? :anything : :none
      end

      def idle?(row, wait)
        return true if wait.nil? && spare?(row)
        return false if wait.nil? || wait == :none

        stack = @tables.path(@stacks[row]).map { |frame| @sites[frame] }.reject { |site| site.origin.native? }
        stack.any? { |site| SERVER_LOOPS.match?(site.name) } || (!main?(row) && parked?(row, wait, stack))
      end

      def parked?(row, wait, stack)
        stack.size <= SHALLOW && (wait == :work || stack.none? { |site| site.kind == :app } || spare?(row))
      end

      def labels(row) = @selection.labels[@selection.row_labels[row]]
      def main?(row) = labels(row)["thread_name"] == "main"
      def spare?(row) = !main?(row) && spare_threads.key?(ThreadLabels.key(labels(row)))

      # Those that were there for about the whole recording, and hardly ever ran.
      def spare_threads
        @spare_threads ||= begin
          times = thread_times
          longest = times.values.map(&:sum).max.to_i
          times.select { |_key, (blocked, busy)| busy * 100 < blocked && blocked * 10 >= longest * 9 }
        end
      end

      def thread_times
        keys = @selection.labels.map { |set| ThreadLabels.key(set) }
        walls = @tables.row_values(@tables.column("wall").to_i)
        walls.each_with_index.with_object({}) do |(wall, row), times|
          (times[keys[@selection.row_labels[row]]] ||= [0, 0])[labels(row)["state"] == "blocked" ? 0 : 1] += wall
        end
      end
    end
  end
end
