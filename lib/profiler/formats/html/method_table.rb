# frozen_string_literal: true

module Profiler
  module Formats
    module HTML
      # The page's methods, which are the rows of the report, or of the diff, and what the Reporter says of each.
      class MethodTable
        GROUPINGS = %w[gem library].freeze
        # The method of every frame that is never shown, which is the one after the root's.
        HIDDEN = 1

        # For each side, the newer first: the method of each frame from the first.
        attr_reader :by_frame

        def initialize(selection, pair)
          @selection = selection
          @pair = pair
          @folding = Reporter::Folding.new(selection.query)
          @ids = {}
          @codes = []
          was, now = pair&.counterparts
          @by_frame = [number(selection, now), *(pair && [number(pair.before, was)])]
        end

        # `excerpts` are source lines, by file.
        def to_h(excerpts)
          files = @codes.map(&:file).uniq
          numbers = files.each_with_index.to_h
          enclosures = @selection.catalog.enclosures
          methods = @codes.map do |code|
            describe(code).update(file: numbers.fetch(code.file), within: @ids[enclosures[code.identity]]).compact
          end
          { methods:, rest: Reporter::Grouping::REST, files:, sources: files.map { |file| excerpts[file].to_a } }
        end

        def id(code) = @ids.fetch(code.identity, 0)

        private

        def number(side, counterparts)
          known = {} # : Hash[Code, Integer]
          known.compare_by_identity
          side.catalog.sites.drop(1).map { |site| known[site.code] ||= id_of(site.code, counterparts) }
        end

        def id_of(code, counterparts)
          return HIDDEN if @folding.named?(code) || (counterparts && code.kind == :jit)

          @ids[counterparts ? counterparts.key(code) : code.identity] ||= @codes.push(code).size + HIDDEN
        end

        def describe(code)
          { name: code.title, place: Reporter::Place.of(code), line: code.start_line, kind: code.kind,
            owner: code.origin.name, groups: GROUPINGS.to_h { |by| [by, Reporter::Grouping.name_of(by, code)] }.compact,
            **traits(code).select { |_trait, holds| holds } }
        end

        def traits(code)
          { foldedByApp: Reporter::Folding.by_app?(code), foldedByRuby: Reporter::Folding.by_ruby?(code),
            isRuby: code.origin.ruby?, isLibrary: Reporter::CallTree::LIBRARY.include?(code.kind),
            isCpuWait: code.name == Origin::CPU_WAIT }
        end
      end
    end
  end
end
