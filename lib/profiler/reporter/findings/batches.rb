# frozen_string_literal: true

module Profiler
  module Reporter
    module Findings
      # Knows, by its stack, an event that is repeated on purpose: once for each batch of records, or by a migration
      # or the loading of fixtures.
      class Batches
        BATCHING = %r{/active_record/relation/batches[./]}
        EACH_RECORD = /\b(?:find_each|each_record)\z/
        PAGING = /\bpaged_each\z/
        SET_UP = %r{/active_record/(?:migration|fixtures)\.rb\z}

        def initialize(selection)
          @selection = selection
          @stacks = selection.tables.row_stacks
        end

        def include?(row)
          stack = @selection.tables.path(@stacks[row]).map { |frame| @selection.catalog.sites[frame] }
          called = stack.reverse.take_while { |site| !AppLines.app?(site) }
          called.any? { |site| fetches?(site) } || given_batch?(stack.reverse.drop(called.size + 1))
        end

        private

        def fetches?(site) = BATCHING.match?(site.file) || SET_UP.match?(site.file) || PAGING.match?(site.name)

        # Whether the app's line is in the block of `in_batches` or its like. That of `find_each` runs for each record.
        def given_batch?(callers)
          batching = callers.take_while { |site| !AppLines.app?(site) }.select { |site| BATCHING.match?(site.file) }
          batching.any? && batching.none? { |site| EACH_RECORD.match?(site.name) }
        end
      end
    end
  end
end
