# frozen_string_literal: true

require_relative "html/assets"
require_relative "html/payload"

module Profiler
  module Formats
    # One self-contained page. Its script is in lib/profiler/page.
    module HTML
      SLOT = /\{\{(\w+)\}\}/

      class << self
        # With `base`, the page shows what changed from it. `source: false` leaves source lines out. `links`
        # has the text and the URL of each link in the heading.
        def write(profile, io, base: nil, title: nil, source: true, links: {})
          query = Reporter::Query.new([base, profile].compact)
          return write_pair(Reporter::Pair.new(base, profile, query), io, title:) if base

          fill(io, Payload.new(Reporter::Selection.new(profile, query), title: title || "Profile", source:), links)
        end

        # What changed, under the pair's filters.
        def write_pair(pair, io, title: nil) = fill(io, Payload.new(pair.after, pair:, title: title || "Difference"))

        # The page's Content-Security-Policy.
        def policy = Assets::POLICY

        private

        def fill(io, payload, links = {})
          slots = { "policy" => policy, "style" => Assets::STYLE, "script" => Assets::SCRIPT,
                    "names" => payload.names, "columns" => payload.columns, "links" => anchors(links) }
          Assets::MARKUP.split(SLOT).each_with_index { |part, index| io.write(index.odd? ? slots.fetch(part) : part) }
        end

        def anchors(links)
          links.map { |text, url| "<a href=#{url.encode(xml: :attr)}>#{text.encode(xml: :text)}</a>" }.join
        end
      end
    end
  end
end
