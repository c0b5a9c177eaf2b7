# frozen_string_literal: true

require_relative "../../profile/file_counts"

module Profiler
  module Reporter
    module Findings
      # Time that went to no code of the app's: waiting for the GVL, for a CPU or in a server's queue, and GC.
      class Waits
        LEAST_PERCENT = 20
        LEAST_TIME = 50_000_000
        LEAST_QUEUE = 100_000_000
        HOLDER = %w[gvl_holder gvl_holder_endpoint].freeze
        ADVICE = {
          "gvl_wait" => "Make the holder's code cheaper, or use more processes with fewer threads.",
          "gc" => "Allocate less. With allocations recorded, --type alloc_space --by line shows where.",
          "cpu_wait" => "The machine is busy or the container is throttled. Run fewer processes, or add CPUs.",
          "queue" => "No worker was free, or the clocks differ. Add workers, or shorten the requests that occupy them."
        }.freeze

        def initialize(selection)
          timed = %w[wall cpu].find { |type| selection.tables.column(type) }
          @selection = timed.nil? || timed == selection.type ? selection : selection.of(timed)
          @timed = timed && Summary.terms(timed, selection.labels)
        end

        def findings = (@timed ? [gvl, gc, cpu, queue] : [queue]).compact

        private

        def states = @states ||= @selection.sum_by_labels { |labels| labels["state"] }
        def app_lines = @selection.events.app_lines
        def much?(time) = time >= LEAST_TIME && time * 100 >= @selection.total * LEAST_PERCENT

        def finding(kind, total, text, site = nil)
          share = "#{(100.0 * total / @selection.total).round}% of the #{"CPU " if @selection.type == "cpu"}time"
          Findings.row(kind, "#{share} #{text}", ADVICE.fetch(kind), total:, site:)
        end

        def gvl
          total = states["gvl_wait"]
          return unless @selection.type == "wall" && much?(total)

          key, name = holder
          finding("gvl_wait", total, "waiting for the GVL#{", held most by #{name}" if name}",
                  name && busiest(key, name))
        end

        # The label that names it, and its name. A server's threads are all alike, so an endpoint says more.
        def holder
          waits = @selection.sum_by_labels do |labels|
            thread, endpoint = labels.values_at(*HOLDER) if labels["state"] == "gvl_wait"
            endpoint ? ["endpoint", endpoint] : thread && ["thread_name", thread]
          end
          waits.except(nil).max_by(&:last)&.first
        end

        # Whatever the filters, since they mostly choose the one who waits.
        def busiest(key, name)
          holding = @selection.labels.map { |set| set[key] == name && set["state"] == "running" }
          walls = @selection.all_values("wall")
          app_lines.heaviest(walls.each_index.map { |row| holding[@selection.row_labels[row]] ? walls[row] : 0 })
        end

        def gc
          return unless much?(states["gc"])

          allocating = app_lines.heaviest(@selection.values("alloc_space"))
          finding("gc", states["gc"], "in garbage collection", allocating || app_lines.heaviest(collecting))
        end

        def collecting
          @selection.weights.map.with_index { |weight, row| @selection.labels_of(row)["state"] == "gc" ? weight : 0 }
        end

        def cpu
          return unless @selection.type == "wall"

          total = @selection.weights_under { |code| code.name == Origin::CPU_WAIT }.sum
          finding("cpu_wait", total, "waiting for a CPU") if much?(total)
        end

        # The stats are those of all the files, so a filter cannot narrow them.
        def queue
          stats = @selection.profile.stats
          total = stats[:queue_ns]
          count = FileCounts.total(stats)
          return if @selection.filter.any? || !total.is_a?(Integer) || total < LEAST_QUEUE * count

          which = count == 1 ? "the request" : "each of #{count} requests, on average"
          Findings.row("queue", "#{Findings.time(total / count)} in a queue before #{which}", ADVICE.fetch("queue"),
                       total:, count:)
        end
      end
    end
  end
end
