# frozen_string_literal: true

module Profiler
  module Reporter
    # What a report opens with: a total that adds up, and whatever qualifies it.
    class Summary
      STATES = { "running" => "CPU", "blocked" => "blocked", "gvl_wait" => "GVL wait", "gc" => "GC" }.freeze
      NOUNS = {
        "wall" => "of wall time", "cpu" => "of CPU time", "samples" => "samples",
        "alloc_space" => "allocated", "alloc_objects" => "objects allocated",
        "inuse_space" => "still alive", "inuse_objects" => "objects still alive",
        "retained_space" => "reachable", "retained_objects" => "objects reachable",
        "event_count" => "events", "event_time" => "in events"
      }.freeze
      # For each sample type whose total is written as a sum: the term that each state's time goes to. A thread uses a
      # little CPU on its way into and out of a wait.
      TERMS = { "wall" => STATES.to_h { |state, _name| [state, state] },
                "cpu" => STATES.to_h { |state, _name| [state, state == "gc" ? state : "running"] } }.freeze
      WAITING = %w[blocked gvl_wait].freeze
      CPU_WAIT = "of the blocked time was waiting for CPU"

      def self.noun(type) = NOUNS.fetch(type) { "of #{type}" }
      def self.state(labels) = STATES.key?(labels["state"].to_s) ? labels["state"].to_s : "running"

      # Nil where the samples have no states.
      def self.terms(type, label_sets) = (TERMS[type] if label_sets.any? { |set| set.key?("state") })

      def initialize(selection)
        @selection = selection
        @period = Period.new(selection)
        @stats = selection.profile.stats
        @memory = MemoryUse.new(selection.profile)
      end

      def lines
        [headline, filter_line, @period.text, jit_line, idle_line, *@memory.lines, events_line, *notes].compact
      end

      def notes = [gvl_line, pause_line, Stats.note(@stats)].compact

      def warnings
        misses = @selection.filter.misses
        misses << "each filter matches something, but no sample passes them all" if misses.empty? && emptied?
        misses + Stats.warnings(@stats)
      end

      def facts
        stats = @stats.reject { |_key, value| value.is_a?(Float) && !value.finite? }
        { type: @selection.type, unit: @selection.unit, total: @selection.total, margin:, states:, cpu_wait:,
          jit_percent:, idle:, note: Stats.note(@stats), types: @selection.tables.columns.to_h, stats:,
          memory: @memory.facts, **@period.facts }
      end

      private

      def emptied? = @selection.filter.any? && @selection.tables.row_count.positive? && @selection.passing.drop(1).none?
      def events_line = @selection.events.line
      def amount(value) = Amounts.text(value, @selection.unit)
      def timed? = !Summary.terms(@selection.type, @selection.labels).nil?

      def states
        return {} unless timed?

        always = TERMS.fetch(@selection.type).values
        sums = @selection.sum_by_labels { |labels| Summary.state(labels) }
        (STATES.keys & (always | sums.keys)).to_h { |state| [state, sums[state]] }
      end

      def margin = @selection.margins&.total
      def sum = "#{amount(@selection.total)} #{Summary.noun(@selection.type)}#{Margins.clause(margin, @selection.unit)}"

      def headline
        return sum unless timed?

        sums = states
        parts = TERMS.fetch(@selection.type).group_by(&:last).to_h do |term, pairs|
          [STATES.fetch(term), pairs.sum { |state, _term| sums.fetch(state, 0) }]
        end
        clause = " (#{amount(cpu_wait)} #{CPU_WAIT})" if cpu_wait.positive?
        "#{Amounts.equation(parts, @selection.unit)}#{clause}"
      end

      # The part of the blocked time in which a thread could have run, had the machine a CPU for it.
      def cpu_wait
        return 0 unless @selection.type == "wall"

        @cpu_wait ||= @selection.weights_under { |code| code.name == Origin::CPU_WAIT }.sum
      end

      # Of the time that the headline calls CPU, so without GC.
      def jit_percent
        return unless timed?

        @jit_percent ||= begin
          cpu = @selection.values("cpu")
          compiled = @selection.rows_under { |code| code.kind == :jit }
          rows = cpu.each_index.reject { |row| @selection.labels_of(row)["state"] == "gc" }
          Amounts.percent(rows.sum { |row| compiled[row] ? cpu[row] : 0 }, rows.sum { |row| cpu[row] })
        end
      end

      def jit_line
        share = jit_percent
        share && (share.zero? ? "No time in JIT code" : "#{share.round(1)}% of CPU time in JIT code")
      end

      def pause_line
        pause = @stats[:pause_ns]
        return unless pause.is_a?(Integer)

        "Walking the heap stopped #{@stats[:pid] ? "the process for" : "each process for up to"} " \
          "#{Amounts.text(pause, "nanoseconds")}"
      end

      # The Ruby that made the profile, which need not be this one.
      def gvl_line
        return unless @selection.type == "wall" && @stats[:ruby].to_s.start_with?("3.1.")
        return if @selection.labels.filter_map { |set| set["thread_id"] }.uniq.size < 2

        "Ruby 3.1 does not report waits for the GVL, so they count as blocked"
      end

      # From what the report with no filter opens with, and from idle time only if the filter brings some in.
      def filter_line
        return unless @selection.filter.any?

        all = @selection.all_values(@selection.type)
        rows = @selection.query[:idle] ? [] : @selection.all_idle_rows # : Array[Integer]
        idle = rows.sum { |row| all[row] }
        more = ", and #{amount(idle)} that threads spent idle" if rows.any? { |row| @selection.weights[row].positive? }
        "Filtered from #{amount(all.sum - idle)}#{more}"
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
    end
  end
end
