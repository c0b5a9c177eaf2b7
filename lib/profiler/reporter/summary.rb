# frozen_string_literal: true

module Profiler
  module Reporter
    # What a report opens with: a total that adds up, and whatever qualifies it.
    class Summary
      STATES = { "running" => "CPU", "blocked" => "blocked", "gvl_wait" => "GVL wait", "gc" => "GC" }.freeze
      NOUNS = {
        "wall" => "of wall time", "cpu" => "of CPU time", "samples" => "samples",
        "alloc_space" => "allocated", "alloc_objects" => "objects allocated",
        "inuse_space" => "still alive", "inuse_objects" => "objects still alive"
      }.freeze

      def self.state(labels) = STATES.key?(labels["state"].to_s) ? labels["state"].to_s : "running"

      def initialize(selection)
        @selection = selection
        @stats = selection.profile.stats
      end

      def lines = [headline, jit_line, gvl_line, filter_line, idle_line, memory_line, Stats.note(@stats)].compact
      def warnings = Stats.warnings(@stats)

      def facts
        stats = @stats.reject { |_key, value| value.is_a?(Float) && !value.finite? }
        { type: @selection.type, unit: @selection.unit, total: @selection.total, states:, cpu_wait:, jit_percent:,
          idle:, note: Stats.note(@stats), types: @selection.tables.columns.to_h, stats: }
      end

      private

      def amount(value) = Amounts.text(value, @selection.unit)
      def timed? = %w[wall cpu].include?(@selection.type) && @selection.labels.any? { |set| set.key?("state") }

      def states
        return {} unless timed?

        always = @selection.type == "wall" ? STATES.keys : %w[running gc]
        sums = @selection.sum_by_labels { |labels| Summary.state(labels) }
        (STATES.keys & (always | sums.keys)).to_h { |state| [state, sums[state]] }
      end

      def headline
        return "#{amount(@selection.total)} #{NOUNS.fetch(@selection.type) { "of #{_1}" }}" unless timed?

        # A thread uses a little CPU on its way into and out of a wait.
        parts = states.transform_keys { |state| STATES.fetch(state) }
        parts = { "CPU" => @selection.total - parts["GC"], "GC" => parts["GC"] } if @selection.type == "cpu"
        clause = " (#{amount(cpu_wait)} of the blocked time was waiting for CPU)" if cpu_wait.positive?
        "#{Amounts.equation(parts, @selection.unit)}#{clause}"
      end

      # The part of the blocked time in which a thread could have run, had the machine a CPU for it.
      def cpu_wait
        return 0 unless @selection.type == "wall"

        @cpu_wait ||= begin
          waiting = @selection.rows_under { |site| site.name == Origin::CPU_WAIT }
          @selection.weights.each_with_index.sum { |weight, row| waiting[row] ? weight : 0 }
        end
      end

      # Of the time that the headline calls CPU, so without GC.
      def jit_percent
        return unless timed?

        @jit_percent ||= begin
          cpu = @selection.values("cpu")
          compiled = @selection.rows_under { |site| site.kind == :jit }
          rows = cpu.each_index.reject { |row| @selection.labels_of(row)["state"] == "gc" }
          Amounts.percent(rows.sum { |row| compiled[row] ? cpu[row] : 0 }, rows.sum { |row| cpu[row] })
        end
      end

      def jit_line
        share = jit_percent
        share && (share.zero? ? "No time in JIT code" : "#{share.round(1)}% of CPU time in JIT code")
      end

      # The Ruby that made the profile, which need not be this one.
      def gvl_line
        return unless @selection.type == "wall" && @stats[:ruby].to_s.start_with?("3.1.")
        return if @selection.labels.filter_map { |set| set["thread_id"] }.uniq.size < 2

        "Ruby 3.1 does not report waits for the GVL, so they count as blocked"
      end

      def filter_line
        "Filtered from #{amount(@selection.all_values(@selection.type).sum)}" if @selection.filtered?
      end

      def idle
        rows = @selection.idle_rows
        return if rows.empty?

        walls = @selection.all_values("wall")
        { total: rows.sum { |row| walls[row] }, threads: rows.uniq { ThreadLabels.key(@selection.labels_of(_1)) }.size }
      end

      def idle_line
        total, threads = idle&.values
        return unless total && threads

        "Set aside: #{amount(total)} that #{threads} #{threads == 1 ? "thread" : "threads"} spent idle " \
          "(--idle counts it)"
      end

      def memory_line
        parts = { "RSS" => %i[rss_start rss_end], "Ruby heap" => %i[heap_start heap_end] }.filter_map do |name, keys|
          before, after = @stats.values_at(*keys)
          next unless before.is_a?(Integer) && after.is_a?(Integer)

          "#{name} #{Amounts.text(before, "bytes")} -> #{Amounts.text(after, "bytes")} " \
            "(#{Amounts.signed(after - before, "bytes")})"
        end
        parts.join(", ") if parts.any?
      end
    end
  end
end
