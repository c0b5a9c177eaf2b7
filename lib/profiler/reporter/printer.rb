# frozen_string_literal: true

module Profiler
  module Reporter
    # Shows a Document as text. Everything from the profile goes through Terminal.safe.
    class Printer
      HEADINGS = { running: "CPU", gvl_wait: "GVL wait", gc: "GC", total_change: "in total", percent: "",
                   name: "", place: "", source: "", endpoint: "", event_time: "event time", noise: "",
                   bar: "", **Margins::KEYS.values.to_h { |key| [key, "margin"] } }.freeze
      TEXT = %i[name detail].freeze

      BOLD = 1
      DIM = 2
      RED = 31
      GREEN = 32
      YELLOW = 33
      KIND_COLOURS = { app: BOLD, gc: 35, waiting: 34, native: 36, kernel: 36 }.freeze

      # Names are lined up as far as this; a longer one pushes its own line out.
      MAX_NAME_WIDTH = 56
      MAX_INDENT = 400

      def initialize(io, colour: Terminal.colour?(io))
        @io = io
        @colour = colour
      end

      def print(document) = @io.write(text(document))

      def text(document)
        lines = document.lines.each_with_index.map { |text, at| line(text, at.zero? ? BOLD : nil) }
        lines.concat(document.warnings.map { |text| line("Warning: #{text}", YELLOW) })
        # In a slow suite or boot, its slowest parts matter more than any one query.
        slowest, others = document.tables.partition { |table| table.key == :slowest }
        "#{[*lines, *tables(slowest), *findings(document.findings), *tables(others)].join("\n")}\n"
      end

      private

      def paint(text, code) = @colour && code && !text.strip.empty? ? "\e[#{code}m#{text}\e[0m" : text
      def line(text, code) = paint(Terminal.safe(text), code)
      def tables(all) = all.flat_map { |table| ["", line(table.title, BOLD), *body(table)] }

      def findings(rows)
        return [] if rows.empty?

        lines = rows.first(Findings::SHOWN).flat_map do |row|
          message = line(shortened(row[:message]), YELLOW)
          ["  #{message}  #{Findings.time(row[:total])}  #{line(row[:place].to_s, BOLD)}".rstrip,
           line("    #{row[:advice]}", DIM)]
        end
        more = rows.size - Findings::SHOWN
        lines << paint("  ... and #{more} more (--json)", DIM) if more.positive?
        ["", line("Findings", BOLD), *lines]
      end

      # A long query's start has its table, and its end has what differs from one run of it to the next.
      def shortened(text)
        return text if text.size <= 160

        "#{text[0, 81].to_s.sub(/ \S{0,40}\z/, "")} ... #{text[-61..].to_s.sub(/\A\S{0,30} /, "")}"
      end

      def body(table)
        rows = table.to_a
        return ["  (#{table.empty})"] if rows.empty?

        columns = with_margins(table.columns, rows).map { |key, style| column(table, rows, key, style) }
        lines = columns.transpose.map { |cells| "  #{cells.join("  ")}".rstrip }
        more = table.rows.size - rows.size
        more.zero? ? lines : lines << paint("  ... and #{more} more (--limit)", DIM)
      end

      # An estimate has its margin beside it.
      def with_margins(columns, rows)
        all = {} # : Hash[untyped, Symbol]
        columns.each do |key, style|
          all[key] = style
          margin = Margins::KEYS[key]
          all[margin] = :margin if margin && rows.any? { |row| row[margin] }
        end
        all
      end

      # The heading and the cells, padded and painted.
      def column(table, rows, key, style)
        texts = [HEADINGS.fetch(key) { key.to_s }, *rows.map { |row| cell(table, row, key, style) }]
        texts = indented(texts, rows) if key == :name && table.key == :tree
        texts = texts.map { |text| Terminal.safe(text) }
        width = texts.map(&:size).max.to_i
        texts.zip([DIM, *rows.map { |row| colour(row, key, style) }]).map { |text, code| pad(text, code, width, style) }
      end

      def indented(texts, rows)
        step = rows.all? { |row| row[:depth] < 16 } ? 2 : 1
        depths = [0, *rows.map { |row| row[:depth] }]
        texts.zip(depths).map { |text, depth| (" " * [depth * step, MAX_INDENT].min) + text }
      end

      def pad(text, code, width, style)
        return paint(text.rjust(width), code) unless TEXT.include?(style)

        paint(text, code) + (" " * [[width, MAX_NAME_WIDTH].min - text.size, 0].max)
      end

      def cell(table, row, key, style)
        value = key.is_a?(String) ? row[:by][key] : (row[:title] if key == :name) || row[key]
        return value ? "~" : "" if style == :mark
        return style == :percent ? "new" : "" if value.nil?

        written(table, value, style)
      end

      def written(table, value, style)
        case style
        when :amount then Amounts.text(value, table.unit)
        when :share then share(table, value)
        when :margin then Margins.text(value, table.unit).to_s
        when :change then Amounts.signed(value, table.unit)
        when :percent then format("%+.0f%%", value)
        when :count then Amounts.text(value, "count")
        when :duration then Amounts.text(value, Events::UNIT)
        when :number then value.nonzero?.to_s
        else table.key == :files ? Place.relative(value) : value.to_s
        end
      end

      def share(table, value)
        "#{Amounts.text(value, table.unit)} #{format("%5.1f%%", Amounts.percent(value, table.whole) || 0)}"
      end

      def colour(row, key, style)
        case style
        when :change then row[:noise] ? DIM : { 1 => RED, -1 => GREEN }[row[key] <=> 0]
        when :name then KIND_COLOURS[row[:kind]]
        when :detail, :number, :margin then DIM
        end
      end
    end
  end
end
