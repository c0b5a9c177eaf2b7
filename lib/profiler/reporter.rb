# frozen_string_literal: true

require_relative "profile/intervals"
require_relative "runtime/terminal"
require_relative "profile/thread_labels"
require_relative "reporter/amounts"
require_relative "reporter/breakdown"
require_relative "reporter/diff"
require_relative "reporter/filter"
require_relative "reporter/idle"
require_relative "reporter/interpreted"
require_relative "reporter/method_views"
require_relative "reporter/pair"
require_relative "reporter/pattern"
require_relative "reporter/printer"
require_relative "reporter/selection"
require_relative "reporter/summary"
require_relative "reporter/table"
require_relative "reporter/views"

module Profiler
  # Reads a profile for a person or a script: a Selection picks samples, views sum them into Tables, and a Printer
  # shows those as text.
  module Reporter
    # `lines` open the text form, and `facts` say the same for JSON.
    class Document
      attr_reader :lines, :warnings, :facts, :tables

      def initialize(lines, warnings, facts, tables)
        @lines = lines
        @warnings = warnings
        @facts = facts
        @tables = tables
      end

      def to_h = facts.merge({ warnings: }, tables.uniq(&:key).to_h { |table| [table.key, table.to_a] })
    end

    # The options are those of `profiler report`, as Symbols.
    def self.build(profile, **options)
      selection = Selection.new(profile, **options, type: options[:type] || Views.type_for(profile, options))
      summary = Summary.new(selection)
      Document.new(summary.lines, summary.warnings, summary.facts, Views.new(selection, options).tables)
    end
  end
  private_constant :Reporter
end
