# frozen_string_literal: true

require_relative "../../reporter"

module Profiler
  module CLI
    class Top < Command
      # A row for each process, the busiest first. As in top(1), 100% is one thread all the time.
      module ProcessTable
        STATES = %w[running gc gvl_wait blocked].freeze
        COLUMNS = { pid: :number, **STATES.to_h { |state| [state.to_sym, :figure] }, RSS: :figure }.freeze

        class << self
          def of(profile)
            times = busy_times(profile)
            rows = MemoryTrack.of(profile).map do |pid, readings|
              [times[[pid, "running"]] + times[[pid, "gc"]], row(pid, readings, times)]
            end
            ranked = rows.sort_by { |cpu, _row| -cpu }.map(&:last)
            Reporter::Table.new(:processes, "Processes", COLUMNS, ranked, unit: "", whole: 0)
          end

          # Pid and state => nanoseconds, without the waits of idle threads.
          def busy_times(profile)
            selection = Reporter.select(profile, type: "wall")
            walls = selection.all_values("wall").dup
            selection.all_idle_rows.each { |row| walls[row] = 0 }
            walls.each_with_index.with_object(Hash.new(0)) do |(wall, row), sums|
              labels = selection.labels_of(row)
              sums[[labels["pid"].to_s.to_i, Reporter::Summary.state(labels)]] += wall
            end
          end

          private

          def row(pid, readings, times)
            first, last = readings.values_at(0, -1)
            elapsed = [last[:at] - first[:at], 1].max
            shares = STATES.to_h { |state| [state.to_sym, format("%.0f%%", 100.0 * times[[pid, state]] / elapsed)] }
            { pid:, **shares, RSS: last[:rss]&.then { |bytes| Reporter::Amounts.text(bytes, "bytes") } }
          end
        end
      end
    end
  end
end
