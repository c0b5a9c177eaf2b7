# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # The views of one method: the one with exactly this name, or else the heaviest that matches.
    class MethodViews
      NESTED = /\A(?:(?:block|rescue|ensure) (?:\(\d+ levels\) )?in )+/
      CONTEXT = 2
      MAX_SOURCE_BYTES = 16 << 20

      def initialize(selection, text, limit)
        @selection = selection
        @limit = limit
        @breakdown = Breakdown.new(selection, "method")
        @selves, @totals = selection.tables.totals(@breakdown.groups.ids, selection.weights)
        @group, @rivals = find(Pattern.new(text))
        @site = @breakdown.groups.sites[@group]
      end

      def neighbours
        callers, callees = @selection.tables.neighbours(@breakdown.groups.ids, @selection.weights, @group)
        own = @breakdown.describe(@group).update(self: @selves[@group], total: @totals[@group])
        [table(:method, "Method#{rivals}", Views::FRAME_COLUMNS, [own]),
         calls(:callers, "Called by", callers), calls(:callees, "Calls", callees)]
      end

      def source
        sums = line_sums
        unplaced = lineless(sums.delete(0))
        text = read(@site.file)
        rows = shown_lines(sums.keys, text).map do |line|
          own, total = sums[line]
          { line:, self: own, total:, source: text[line - 1]&.rstrip&.gsub("\t", "  ") }.compact
        end
        title = "#{@site.name} in #{@site.file}#{" (the source is not at hand)" if text.empty?}#{rivals}"
        [table(:source, title, { self: :share, total: :share, line: :number, source: :name }, rows + unplaced,
               empty: "it has no source lines")]
      end

      private

      def table(key, title, columns, rows, **options)
        Table.new(key, title, columns, rows, unit: @selection.unit, whole: @selection.total, **options)
      end

      def rivals = @rivals.zero? ? "" : " (the heaviest of #{@rivals + 1} that match)"

      def find(pattern)
        sites = @breakdown.groups.sites
        matches = @breakdown.groups.each_id.select { |id| @totals[id] != 0 && pattern.match?(sites[id].name) }
        exact = matches.select { |id| sites[id].name == pattern.text }
        matches = exact if exact.any?
        [matches.max_by { |id| @totals[id] } || raise(Error, "no method matches #{pattern.text}"), matches.size - 1]
      end

      def calls(key, title, sums)
        rows = sums.each_index.filter_map { |id| @breakdown.describe(id).update(total: sums[id]) unless sums[id].zero? }
        table(key, title, { total: :share, name: :name, place: :detail },
              rows.sort_by { |row| [-row[:total], row[:name]] }, limit: @limit)
      end

      def lineless(sums)
        return [] unless sums && @selection.catalog.sites.any? { |site| site.kind == :jit }

        [{ line: 0, self: sums[0], total: sums[1], source: "(in JIT code, which keeps no line)" }]
      end

      # Line => self and total, for the method and the blocks in it. A line's self takes in the C that it calls.
      def line_sums
        groups = @selection.group { |site| site.origin.ruby? && (own?(site) ? site.line : :other) }
        selves, totals = @selection.tables.totals(groups.ids, @selection.weights)
        lines = groups.each_id.reject { |id| groups.keys[id] == :other || totals[id].zero? }
        lines.to_h { |id| [groups.keys[id], [selves[id], totals[id]]] }
      end

      def own?(site) = site.file == @site.file && site.name.sub(NESTED, "") == @site.name.sub(NESTED, "")

      def shown_lines(sampled, text)
        return sampled.sort if sampled.empty?

        near = sampled.flat_map { |line| ((line - CONTEXT)..(line + CONTEXT)).to_a } << @site.start_line
        (sampled | near.grep([@site.start_line, 1].max..text.size)).sort
      end

      # The path comes from the profile, so it may name anything.
      def read(path)
        return [] unless File.file?(path) && File.size(path) <= MAX_SOURCE_BYTES

        UTF8.scrub(File.binread(path)).delete_prefix("\uFEFF").lines
      rescue SystemCallError, ArgumentError
        []
      end
    end
  end
end
