# frozen_string_literal: true

module Profiler
  class Browser
    # The first profiles of a listing as one. A file that cannot be read is left out, with a warning.
    class Merged
      MOST_NAMED = 3

      def initialize(folder, listing)
        @listing = listing
        @failures = []
        @profiles = listing.merged_names.filter_map do |name|
          folder.load(name)
        rescue FormatError, SystemCallError => e
          @failures << folder.reason(e)
          nil
        end
      end

      # Nil if there is nothing to merge.
      def profile
        raise Error, warning if @profiles.empty? && @failures.any?

        first = @profiles.first or return
        merged = first.merge(*@profiles.drop(1))
        return merged if @failures.empty?

        Profile.new(Tables.of(merged), Stats.merge([merged.stats, { warning: }]))
      end

      # The counts come first, since the page cuts a long title short.
      def title
        endpoint = @listing.endpoint&.then { |name| Listing.endpoint(name) } || "all endpoints"
        which = " (the #{@listing.order})" if @listing.merged_names.size < @listing.size
        "#{@profiles.size} of #{@listing.size}#{which} merged, #{endpoint}"
      end

      private

      def warning
        "left out #{@failures.size} #{@failures.one? ? "file" : "files"}: #{@failures.first(MOST_NAMED).join(", ")}"
      end
    end
    private_constant :Merged
  end
end
