# frozen_string_literal: true

module Profiler
  module Reporter
    # Finds the waits of threads that have nothing to do, which would otherwise swamp a server's wall time.
    # A wait inside a request, a job or a span is never one of them.
    class Idle
      FOR_WORK = /Queue#(?:pop|shift|deq)\z|ConditionVariable#wait\z|Mutex#sleep\z/
      # Where Ruby reports no thread events, a wait is only (off CPU), or a name without its class.
      FOR_ANYTHING = /(?:\A|[#.])(?:sleep|select|accept|join|pop|wait|wait_readable|wait2|waitpid2?|\(off CPU\))\z/
      SERVER_LOOPS = /\A(?:Puma::(?:Single|Cluster|Cluster::Worker)#run|Sidekiq::CLI#run|Sidekiq::Processor#fetch)\z/
      # By file, the methods under which a thread waits for other threads or processes, however deep and by whatever
      # call. Ruby 3.1 gives a waiting thread's methods no class.
      COORDINATORS = {
        "/drb/drb.rb" => /\b(?:main_loop|make_pool)\z/,
        "/active_support/testing/parallelization.rb" => /\bshutdown\z/,
        "/minitest/parallel.rb" => /\bshutdown\z/
      }.freeze
      WORK_LABELS = %w[endpoint job span_id].freeze

      # A pool waits near the root of its thread. Deeper down, the same call is work that waits for a resource.
      SHALLOW = 12

      # Whether these labels are of a wait outside any work, which is the only kind that can be idle.
      def self.waiting?(labels) = labels["state"] == "blocked" && WORK_LABELS.none? { |key| labels.key?(key) }

      def initialize(selection)
        @selection = selection
        @tables = selection.tables
        @stacks = @tables.row_stacks
      end

      def rows
        waiting = @selection.labels.map { |set| Idle.waiting?(set) }
        return [] if waiting.none?

        waits = @selection.catalog.group_codes { |code| wait(code) }
        leaves = @tables.row_leaves(waits.ids)
        sets = @selection.row_labels
        coordinating = coordinating_rows
        (1..@tables.row_count).select do |row|
          waiting[sets[row]] && (coordinating[row] || idle?(row, waits.keys[leaves[row]]))
        end
      end

      private

      # By row id: whether a coordinator is on the stack, with none of the app's code below it.
      def coordinating_rows
        groups = @selection.catalog.group_codes { |code| coordinator?(code) ? :coordinator : code.kind == :app }
        @tables.row_leaves(groups.ids).map { |group| groups.keys[group] == :coordinator }
      end

      def coordinator?(code) = COORDINATORS.any? { |file, name| code.file.end_with?(file) && name.match?(code.name) }

      # What a stack that ends in this code waits for, or nil when the frame above it tells.
      def wait(code)
        return if code.origin.native? || code.kind == :jit || code.name == Origin::CPU_WAIT
        return :work if FOR_WORK.match?(code.name)

        FOR_ANYTHING.match?(code.name) ? :anything : :unknown
      end

      def idle?(row, wait)
        return spare?(row) unless wait
        return false if wait == :unknown

        stack = @tables.path(@stacks[row]).map { |frame| @selection.catalog.sites[frame] }
        stack.any? { |site| SERVER_LOOPS.match?(site.name) } || (!main?(row) && parked?(row, wait, stack))
      end

      def parked?(row, wait, stack)
        stack.count { |site| !site.origin.native? } <= SHALLOW &&
          (wait == :work || stack.none? { |site| site.kind == :app } || spare?(row))
      end

      def main?(row) = @selection.labels_of(row)["thread_name"] == "main"
      def spare?(row) = !main?(row) && spare_threads.key?(ThreadLabels.key(@selection.labels_of(row)))

      # Those that were there for about as long as any, and hardly ever ran.
      def spare_threads
        @spare_threads ||= begin
          times = thread_times
          longest = times.values.map(&:sum).max.to_i
          times.select { |_key, sums| sums[1] * 100 < sums[0] && sums[0] * 10 >= longest * 9 }
        end
      end

      # Thread => its time blocked, and the rest.
      def thread_times
        times = {} # : Hash[untyped, Array[Integer]]
        @selection.all_values("wall").each_with_index do |wall, row|
          labels = @selection.labels_of(row)
          (times[ThreadLabels.key(labels)] ||= [0, 0])[labels["state"] == "blocked" ? 0 : 1] += wall
        end
        times
      end
    end
  end
end
