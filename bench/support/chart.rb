# frozen_string_literal: true

module Bench
  # Each profiler's added CPU time on each workload, as an SVG bar chart.
  class Chart
    COLOURS = { "profiler" => "#0b6bcb", "stackprof" => "#e0a030", "vernier" => "#8f6bbf", "rperf" => "#4ba38a" }.freeze
    FLOOR = "timer alone"
    LIMIT = 20 # per cent; a longer bar is cut
    SCALE = 14
    LABELS = 205
    PANEL = (LIMIT * SCALE) + 70
    BAR = 11
    GROUP = (BAR * COLOURS.size) + 14
    TOP = 78

    # `panels` has a Series of ratios under each title, workload and tool.
    def initialize(panels)
      @panels = panels
      @workloads = panels.values.first.keys
      @bottom = TOP + (GROUP * @workloads.size)
    end

    def to_s
      size = [LABELS + (PANEL * @panels.size), @bottom + 16]
      <<~SVG
        <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 #{size.join(" ")}" font-family="sans-serif" font-size="12">
        <title>CPU time that each profiler adds at an interval of 1 ms</title>
        #{[box(0, 0, *size, "#fff"), legend, names, panels].join("\n")}
        </svg>
      SVG
    end

    private

    def legend
      keys = COLOURS.each_with_index.map do |(name, colour), index|
        [box(LABELS + (index * 100), 10, 12, 12, colour), text(LABELS + 17 + (index * 100), 20, name)]
      end
      [text(10, 20, "Added CPU time", 'font-weight="bold"'), keys,
       box(LABELS + 404, 8, 1.5, 16, "#000"), text(LABELS + 412, 20, "the timer alone, with an empty handler")]
    end

    def names
      @workloads.each_with_index.map do |name, row|
        text(LABELS - 10, TOP + (row * GROUP) + (BAR * 2) + 4, name, 'text-anchor="end"')
      end
    end

    def panels
      @panels.each_with_index.map do |(title, workloads), index|
        left = LABELS + (index * PANEL)
        [text(left, TOP - 28, title, 'font-weight="bold"'), grid(left),
         @workloads.each_with_index.map { |name, row| group(left, TOP + (row * GROUP), workloads.fetch(name)) }]
      end
    end

    def grid(left)
      0.step(LIMIT, 5).map do |percent|
        [box(left + (percent * SCALE), TOP - 4, 1, @bottom - TOP, "#ddd"),
         text(left + (percent * SCALE), TOP - 9, "#{percent}%", 'text-anchor="middle" fill="#666" font-size="10"')]
      end
    end

    def group(left, top, ratios)
      bars = COLOURS.each_with_index.filter_map do |(name, colour), index|
        bar(left, top + (index * BAR), ratios[name].median, colour) if ratios[name]
      end
      [bars, box(left + length(ratios.fetch(FLOOR).median), top - 2, 1.5, (BAR * COLOURS.size) + 3, "#000")]
    end

    def bar(left, top, ratio, colour)
      figure = ratio < 2 ? format("%.1f%%", (ratio - 1) * 100) : format("%.1f×", ratio)
      cut = length(ratio) == LIMIT * SCALE ? [box(left + length(ratio) - 12, top, 3, BAR, "#fff")] : []
      [box(left, top, length(ratio), BAR - 1, colour), *cut,
       text(left + length(ratio) + 5, top + BAR - 2, figure, 'font-size="10"')]
    end

    def length(ratio) = (((ratio - 1) * 100).clamp(0, LIMIT) * SCALE).round
    def text(left, base, words, style = "") = %(<text x="#{left}" y="#{base}" #{style}>#{words}</text>)

    def box(left, top, width, height, colour)
      %(<rect x="#{left}" y="#{top}" width="#{width}" height="#{height}" fill="#{colour}"/>)
    end
  end
end
