# frozen_string_literal: true

module Profiler
  module Formats
    module HTML
      # The page's findings and its table of events, each with the way to its calling stacks.
      class EventTable
        # Of each kind.
        MOST_ROWS = 500

        def initialize(selection, methods)
          @selection = selection
          @events = selection.events
          @methods = methods
        end

        def to_h = { findings:, eventKinds: kinds }

        private

        def findings
          Reporter::Findings.of(@selection).first(Reporter::Findings::SHOWN).map do |row|
            row.slice(:message, :advice, :total, :place).merge(label: filters_for(row), method: method_at(row))
          end
        end

        def filters_for(finding)
          entry = @events.entries.find { |known| finding.values_at(:event, :name) == [known.kind, known.name] }
          entry ? filters(entry) : []
        end

        def method_at(finding)
          method_of(@selection.catalog.sites.find { |site| finding.values_at(:file, :line) == [site.file, site.line] })
        end

        def method_of(site) = site ? @methods.id(site.code) : 0

        def kinds
          groups = @events.groups.group_by { |group| group.fetch(0).kind }
          @events.kinds.map do |kind, sum|
            all = groups.fetch(kind)
            { kind:, **sum, more: [all.size - MOST_ROWS, 0].max, rows: all.first(MOST_ROWS).map { |group| row(group) } }
          end
        end

        def row(group)
          first = group.fetch(0)
          @events.describe(group).slice(:name, :count, :total, :place)
                 .merge(label: filters(first), method: method_of(first.site))
        end

        # A filter by `event` hides the samples taken in the event, so it is used only to leave out other events.
        def filters(entry)
          key = Reporter::Events.name_key(entry.labels)
          enclosing.include?(key) ? [key, entry.name, Reporter::Events::KIND, entry.kind] : [key, entry.name]
        end

        def enclosing = @enclosing ||= @events.entries.flat_map { |entry| entry.labels.keys - [entry.kind] }.uniq
      end
    end
  end
end
