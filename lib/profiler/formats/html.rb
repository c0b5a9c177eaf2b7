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
          payload = Payload.new([profile, base].compact, title: title || (base ? "Difference" : "Profile"),
                                                         source: source && !base)
          slots = { "policy" => policy, "style" => Assets::STYLE, "script" => Assets::SCRIPT,
                    "names" => payload.names, "columns" => payload.columns }
          Assets::MARKUP.split(SLOT).each_with_index { |part, index| io.write(index.odd? ? slots.fetch(part) : part) }
        end

        # The page's Content-Security-Policy.
        def policy = Assets::POLICY
      end
    end
  end
end
