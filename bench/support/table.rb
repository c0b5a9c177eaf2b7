# frozen_string_literal: true

require "etc"
require_relative "steal"

module Bench
  # A benchmark's results, as a Markdown table.
  class Table
    HEADINGS = %w[measure figure target result].freeze

    def initialize(title)
      @title = title
      @rows = []
      @steal = Steal.new
    end

    # `figure` is a Series, judged by its median, or a number. A row without a target only informs.
    def row(measure, figure, unit: "", at_most: nil, at_least: nil)
      value = figure.is_a?(Series) ? figure.median : figure
      target = [("at least #{amount(at_least, unit)}" if at_least), ("at most #{amount(at_most, unit)}" if at_most)]
      verdict = (at_least..at_most).cover?(value) ? "met" : "MISSED"
      @rows << [measure, describe(figure, unit) + mark(figure), target.compact.join(", "), target.any? ? verdict : ""]
    end

    # Loads another gem to compare with, and yields. One that cannot be loaded gets a row that says so.
    def peer(name)
      require name
    rescue LoadError => e
      @rows << [name, "not measured: #{e.message.lines.first.chomp}", "", ""]
      false
    else
      yield if block_given?
      true
    end

    def to_s
      widths = [HEADINGS, *@rows].transpose.map { |column| column.map(&:size).max }
      lines = [HEADINGS, widths.map { |width| "-" * width }, *@rows].map do |cells|
        "| #{cells.zip(widths).map { |cell, width| cell.ljust(width) }.join(" | ")} |"
      end
      ["", "## #{@title}", "", "#{RUBY_DESCRIPTION}, #{Etc.nprocessors} cores, #{stolen}", "", *lines, ""].join("\n")
    end

    private

    def stolen = "#{(100 * @steal.share).round}% of CPU time stolen"

    def mark(figure)
      clean = figure.clean if figure.is_a?(Series)
      clean = @steal.share <= Steal::LIMIT if clean.nil?
      clean ? "" : " (over #{(100 * Steal::LIMIT).round}% stolen)"
    end

    def describe(figure, unit)
      return amount(figure, unit) unless figure.is_a?(Series)

      "#{amount(figure.median, unit)} ± #{figure.spread.round(decimals(figure.median))}"
    end

    def amount(value, unit)
      "#{value.finite? ? value.round(decimals(value)) : value}#{" " unless ["", "x", "%"].include?(unit)}#{unit}"
    end

    # Enough for four digits.
    def decimals(value) = [10, 100, 1000].count { |bound| value.abs < bound }
  end
end
