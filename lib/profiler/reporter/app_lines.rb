# frozen_string_literal: true

module Profiler
  module Reporter
    # The last line of the app's own code on each stack: the one that a person can change.
    class AppLines
      # What a row says of a line. With none, its keys are there all the same.
      def self.describe(site)
        { file: site&.file, line: site&.line, place: site && Place.of(site.code, site.line) }
      end

      # Evaluated code has no file to open.
      def self.app?(site) = site.kind == :app && !site.file.empty? && !site.file.start_with?("(eval")

      # A block chooses other lines than the app's.
      def initialize(selection, &wanted)
        wanted ||= AppLines.method(:app?)
        @groups = selection.catalog.group { |site| [site.file, site.line] if wanted.call(site) }
        @leaves = selection.tables.row_leaves(@groups.ids)
      end

      # One Site stands for each line. Nil for a stack with none of the app's code.
      def [](row) = @leaves[row].nonzero?&.then { |group| @groups.sites[group] }

      # The line that has most of `weights`, which are by row id.
      def heaviest(weights)
        sums = Hash.new(0) # : Hash[Catalog::Site?, Integer]
        weights.each_with_index { |weight, row| sums[self[row]] += weight if weight.positive? }
        sums.except(nil).max_by(&:last)&.first
      end
    end
  end
end
