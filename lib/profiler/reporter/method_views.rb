# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # The views of one method: the one with exactly this name, or else the heaviest that matches.
    class MethodViews
      CONTEXT = 2
      MAX_SOURCE_BYTES = 16 << 20

      # What to call the time that has no line.
      def self.lineless(codes) = codes.any? { _1.kind == :jit } ? "(in JIT code, which keeps no line)" : "(no line)"

      def initialize(selection, text)
        @selection = selection
        @breakdown = Breakdown.new(selection, ["method"])
        @selves, @totals = selection.tables.totals(@breakdown.groups.ids, selection.weights)
        @group, @rivals = find(text)
        @code = code(@group)
      end

      def neighbours
        own = @breakdown.keyed_rows.fetch(@breakdown.groups.keys[@group])
        [table(:method, "Method#{rivals}", Views::FRAME_COLUMNS, [own]),
         calls(:callers, "Called by", 0), calls(:callees, "Calls", 1)]
      end

      def source
        sums = Margins.rows(@selection) { |selection| line_sums(selection) }
        unplaced = lineless(sums.delete(0))
        text = read(@code.file)
        rows = shown_lines(sums.keys, text).map do |line|
          { line:, **sums[line].to_h, source: text[line - 1]&.rstrip&.gsub("\t", "  ") }.compact
        end
        title = "#{@code.title} in #{@code.file}#{" (the source is not at hand)" if text.empty?}#{rivals}"
        [table(:source, title, { self: :share, total: :share, line: :number, source: :name }, rows + unplaced)]
      end

      private

      def table(key, title, columns, rows, **options)
        Table.new(key, title, columns, rows, unit: @selection.unit, whole: @selection.total, **options)
      end

      def code(group) = @breakdown.groups.sites[group].code
      def rivals = @rivals.zero? ? "" : " (the heaviest of #{@rivals + 1} that match)"

      def find(text)
        pattern = Pattern.fit(text) { |tried| matching(tried).any? }
        matches = matching(pattern)
        exact = matches.select { |id| [code(id).name, code(id).title].any? { |name| name.casecmp?(pattern.text) } }
        matches = exact if exact.any?
        [matches.max_by { |id| @totals[id] } || raise(Error, absent(pattern)), matches.size - 1]
      end

      def matching(pattern) = @breakdown.groups.each_id.select { |id| @totals[id] != 0 && pattern.method?(code(id)) }

      def absent(pattern)
        known = @selection.catalog.codes.any? { |code| pattern.method?(code) }
        return @selection.filter.no_code(pattern.text, "method") unless known

        "no method matches #{pattern.text} with these options, though the profile has one"
      end

      # `side` is 0 for the callers, and 1 for the callees.
      def calls(key, title, side)
        found = Margins.rows(@selection) do |selection|
          sums = selection.tables.neighbours(@breakdown.groups.ids, selection.weights, @group).fetch(side)
          sums.each_index.reject { |id| sums[id].zero? }.to_h { |id| [id, { total: sums[id] }] }
        end
        rows = found.map { |id, sums| @breakdown.describe(id).update(sums) }
        table(key, title, { total: :share, name: :name, place: :detail },
              rows.sort_by { |row| [-row[:total], row[:name]] }, limit: @selection.query.limit)
      end

      def lineless(sums)
        sums ? [{ line: 0, **sums, source: MethodViews.lineless(@selection.catalog.codes) }] : []
      end

      # Line => self and total, for the method and the blocks in it that it called. A line's self takes in the C that
      # it calls, and its waits.
      def line_sums(selection)
        own = own_code
        groups = @selection.group { |site| own[site.code.identity] ? site.line : site.origin.ruby? && :other }
        weights = selection.weights_under { |code| code.identity == @code.identity }
        selves, totals = @selection.tables.totals(groups.ids, weights)
        lines = groups.each_id.reject { |id| groups.keys[id] == :other || totals[id].zero? }
        lines.to_h { |id| [groups.keys[id], { self: selves[id], total: totals[id] }] }
      end

      # An enclosure comes before what it encloses.
      def own_code
        @selection.catalog.enclosures.each_with_object({ @code.identity => true }) do |(inner, outer), own|
          own[inner] = true if own[outer]
        end
      end

      def shown_lines(sampled, text)
        return sampled if sampled.empty?

        near = sampled.flat_map { |line| ((line - CONTEXT)..(line + CONTEXT)).to_a } << @code.start_line
        (sampled | near.grep([@code.start_line, 1].max..text.size)).sort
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
