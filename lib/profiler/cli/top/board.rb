# frozen_string_literal: true

require_relative "../../reporter"
require_relative "process_table"

module Profiler
  module CLI
    class Top < Command
      # What `top` shows of a Watch, as lines of text.
      class Board
        VIEWS = %w[method line endpoint process].freeze
        WORK_LABELS = %w[endpoint job].freeze
        # A blank line, a title and the columns' headings.
        TABLE_HEAD = 3
        # The most rows of a table that is not the view's own.
        BRIEF = 8
        # Processes that work for less than one part in this many of the time are idle.
        IDLE = 2000

        # `view` has :by, one of VIEWS, and the switches :cpu, :total, :app and :whole, which is for all that was seen.
        attr_reader :watch, :view

        def initialize(watch, view)
          @watch = watch
          @view = { by: "method" }.merge(view)
        end

        # With a `height`, the tables share that many lines.
        def lines(height: nil, colour: false)
          profile = chosen
          texts = profile ? [title, split(profile)] : [title]
          all = profile ? tables(profile) : [] # : Array[Reporter::Table]
          shown = height ? fit(all, height - texts.size - watch.troubles.size) : unbounded(all)
          document = Reporter::Document.new(texts, watch.troubles, { pid: watch.pid }, shown)
          Reporter::Printer.new(nil, colour:).text(document).lines(chomp: true)
        end

        private

        def chosen
          return (watch.seen if watch.seen?) if view[:whole]

          first, *others = watch.recent.values
          first&.merge(*others)
        end

        def title
          return "profiler top #{watch.pid}: waiting for the first samples" if watch.updates.zero?

          count = watch.recent.size
          about = ["#{count} process#{"es" unless count == 1}", period, ("CPU time" if view[:cpu]),
                   ("app code" if view[:app])]
          "profiler top #{watch.pid} at #{watch.time.strftime("%T")}: #{about.compact.join(", ")}"
        end

        def period
          return "since the start" if view[:whole]

          longest = watch.recent.values.map { |profile| profile.stats[:duration_ns].to_i }.max
          "the last #{(longest / 1e9).round(1)} s" if longest
        end

        def select(profile, **options)
          Reporter.select(profile, type: view[:cpu] ? "cpu" : "wall", app: view[:app], **options)
        end

        # A report would show an idle server's waits, or its few microseconds of work, for want of anything else.
        def idle?(profile) = ProcessTable.busy_times(profile).values.sum * IDLE < profile.stats[:duration_ns].to_i

        def split(profile)
          idle?(profile) ? "Every thread is idle" : Reporter::Summary.new(select(profile)).lines.fetch(0)
        end

        # The view's own comes last.
        def tables(profile)
          processes = ProcessTable.of(profile)
          return [processes] if view[:by] == "process" || idle?(profile)

          labels = WORK_LABELS & Tables.of(profile).labels.flat_map(&:keys)
          work = labels.flat_map { |key| tables_by(profile, "label:#{key}") }
          return [processes, *work, *tables_by(profile, view[:by])] unless view[:by] == "endpoint"

          [processes, *(work.empty? ? [no_work] : work)]
        end

        def tables_by(profile, by)
          Reporter::Views.new(select(profile, by:, sort: view[:total] ? :total : :self)).tables
        end

        def no_work
          Reporter::Table.new(:labels, "By endpoint", {}, [], unit: "", whole: 0, empty: "no request or job ran")
        end

        def unbounded(tables) = tables.first(1) + tables.drop(1).map { |table| table.first(Reporter::Views::LIMIT) }

        # The view's own table gets at least two fifths of the room.
        def fit(tables, room)
          *others, own = tables
          return [] unless own

          spare = [room * 3 / 5, 0].max
          others = others.last(spare / (TABLE_HEAD + 1))
          others.map! { |table| table.first([(spare / others.size) - TABLE_HEAD, BRIEF].min) }
          [*others, own.first([room - others.sum { |table| TABLE_HEAD + table.rows.size } - TABLE_HEAD, 1].max)]
        end
      end
    end
  end
end
