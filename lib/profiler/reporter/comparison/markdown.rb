# frozen_string_literal: true

module Profiler
  module Reporter
    class Comparison
      # A comparison for a pull request. Whatever came from a profile or a command line is in a code span, where no
      # link, tag or mention has any effect.
      class Markdown
        def initialize(comparison)
          @comparison = comparison
          @table = comparison.table
        end

        def to_s
          more = @table.rows.size - @table.to_a.size
          ["**#{@comparison.conclusion}**", table, ("And #{more} more." if more.positive?),
           ("Of the parts, #{@table.empty}." if @table.rows.empty?),
           @comparison.commands.map { |name, command| "- #{name}: #{code(command)}" }.join("\n"),
           *@comparison.warnings.map { |text| "Warning: #{code(text)}" }].compact.join("\n\n")
        end

        private

        def table
          total = @comparison.estimate
          [line([code(@comparison.pair.type), "A", "B", "Change", "#{LEVEL}% interval"]), "|:--|--:|--:|--:|:--|",
           row("**Total**", total.to_h.merge(interval: total.interval)),
           *@table.to_a.map { |each| row(name(each), each) }].join("\n")
        end

        def name(row)
          place = code(row[:place]) unless row[:place].to_s.empty?
          [code(row[:title] || row[:name]), ("(#{row[:in]})" if @table.columns.key?(:in)), place].compact.join(" ")
        end

        def row(name, row)
          line([name, *row.values_at(:before, :after).map { |mean| Amounts.text(mean, @table.unit) },
                row[:percent] ? Estimate.text(row[:percent]) : "new", row[:interval]])
        end

        def line(cells) = "| #{cells.map { |cell| cell.gsub("|") { "\\|" } }.join(" | ")} |"

        def code(text)
          safe = Terminal.safe(text)
          fence = "`" * (safe.scan(/`+/).map(&:size).max.to_i + 1)
          [fence, safe, fence].join(fence.size > 1 ? " " : "")
        end
      end
    end
  end
end
