# frozen_string_literal: true

require_relative "html/assets"
require_relative "html/payload"

module Profiler
  module Formats
    # One self-contained page. Its script is in lib/profiler/page.
    module HTML
      SLOT = /\{\{(\w+)\}\}/

      class << self
        # With `base`, the page shows what changed from it. `source: false` leaves source lines out.
        def write(profile, io, base: nil, title: nil, source: true)
          query = Reporter::Query.new([base, profile].compact)
          return write_pair(Reporter::Pair.new(base, profile, query), io, title:) if base

          fill(io, Payload.new(Reporter::Selection.new(profile, query), title: title || "Profile", source:))
        end

        # What changed, under the pair's filters.
        def write_pair(pair, io, title: nil) = fill(io, Payload.new(pair.after, pair:, title: title || "Difference"))

        # The page's Content-Security-Policy.
        def policy = Assets::POLICY

        private

        def fill(io, payload)
          slots = { "policy" => policy, "style" => Assets::STYLE, "script" => Assets::SCRIPT,
                    "names" => payload.names, "columns" => payload.columns }
          Assets::MARKUP.split(SLOT).each_with_index { |part, index| io.write(index.odd? ? slots.fetch(part) : part) }
        end
      end
    end
  end
end
