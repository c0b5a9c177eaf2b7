# frozen_string_literal: true

module Profiler
  module Reporter
    # A path from a root as text, in the form of the `retainer` label: `Shop::LOG > Hash > Shop::Entry @name > String`.
    module PathText
      GAP = "..."
      VARIABLE = /\A(?:@|::|\.[^.])/
      BLOCK = /:\d+\)\z/
      # How many objects a short path names at its end, and how many between that and its root.
      LAST = 3
      BETWEEN = 2

      class << self
        def split(text) = text.split(/ > | (?=[@.:])/)
        def full(steps) = objects(steps).map { |names| names.map(&:name).join(" ") }.join(" > ")
        def variable?(step) = VARIABLE.match?(step.name)

        # The root, the end, and between them the first steps that are in the app's code, or may be.
        def short(steps)
          all = objects(steps)
          middle = (1...(all.size - LAST)).to_a
          kept = middle.one? ? middle : middle.select { |at| telling?(all.fetch(at).fetch(0)) }.first(BETWEEN)
          texts = all.each_with_index.map { |names, at| (middle - kept).include?(at) ? GAP : full(names) }
          texts.chunk_while { |one, other| one == GAP && other == GAP }.map(&:first).join(" > ")
        end

        private

        # Each with the variable that leads out of it.
        def objects(steps) = steps.slice_before { |step| !variable?(step) }.to_a
        def telling?(step) = step.site ? step.site.kind == :app : BLOCK.match?(step.name)
      end
    end
  end
end
