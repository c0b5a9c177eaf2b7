# frozen_string_literal: true

require_relative "profile/elapsed"
require_relative "profile/intervals"
require_relative "runtime/terminal"
require_relative "profile/thread_labels"
require_relative "reporter/alignment"
require_relative "reporter/amounts"
require_relative "reporter/app_lines"
require_relative "reporter/breakdown"
require_relative "reporter/call_tree"
require_relative "reporter/counterparts"
require_relative "reporter/diff"
require_relative "reporter/event_values"
require_relative "reporter/event_views"
require_relative "reporter/events"
require_relative "reporter/file_pairs"
require_relative "reporter/filter"
require_relative "reporter/findings"
require_relative "reporter/folding"
require_relative "reporter/grouping"
require_relative "reporter/holders"
require_relative "reporter/idle"
require_relative "reporter/interpreted"
require_relative "reporter/keywords"
require_relative "reporter/label_pattern"
require_relative "reporter/likeness"
require_relative "reporter/margins"
require_relative "reporter/memory_use"
require_relative "reporter/method_views"
require_relative "reporter/minute_view"
require_relative "reporter/pair"
require_relative "reporter/path_text"
require_relative "reporter/path_tree"
require_relative "reporter/pattern"
require_relative "reporter/period"
require_relative "reporter/place"
require_relative "reporter/printer"
require_relative "reporter/query"
require_relative "reporter/retainers"
require_relative "reporter/sampling_error"
require_relative "reporter/scale"
require_relative "reporter/selection"
require_relative "reporter/summary"
require_relative "reporter/table"
require_relative "reporter/views"
require_relative "reporter/workload"

module Profiler
  # Reads a profile for a person or a script: a Query resolves what was typed, a Selection picks samples, views sum
  # them into Tables, and a Printer shows those as text. The HTML page is handed the same rules, as data.
  module Reporter
    # `lines` open the text form, and `facts` say the same for JSON. `findings` are those for the text to show.
    class Document
      attr_reader :lines, :warnings, :facts, :tables, :findings

      def initialize(lines, warnings, facts, tables, findings = [])
        @lines = lines
        @warnings = warnings
        @facts = facts
        @tables = tables
        @findings = findings
      end

      def to_h = facts.merge({ warnings: }, tables.uniq(&:key).to_h { |table| [table.key, table.to_a] })

      # As JSON would give it back. Loading that library would change the program that asks.
      def plain(value = to_h)
        case value
        when Hash then value.to_h { |key, inner| [key.to_s, plain(inner)] }
        when Array then value.map { |inner| plain(inner) }
        when Symbol then value.to_s
        else value
        end
      end
    end

    # The samples that the options of `profiler report` choose.
    def self.select(profile, **options)
      query = Query.new([profile], **options)
      Selection.new(profile, query, query.type || Views.type_for(profile, query))
    end

    # The options are those of `profiler report`, as Symbols.
    def self.build(profile, **options)
      selection = select(profile, **options)
      summary = Summary.new(selection)
      views = Views.new(selection)
      findings = views.overview? || options[:json] ? Findings.of(selection) : [] # : Array[row]
      Document.new(summary.lines, summary.warnings, summary.facts.merge(findings:), views.tables, findings)
    end
  end
  private_constant :Reporter
end
