# frozen_string_literal: true

module Profiler
  module Reporter
    # Gives a piece of code in one profile the key of the same code in another, whatever became of its path and line.
    # Filters and the sample type play no part, so every view of a diff pairs alike.
    class Counterparts
      # The two sides, before and after.
      def self.of(before, after)
        earlier = codes_of(before)
        later = codes_of(after)
        # Folded stacks have names and nothing else.
        files = FilePairs.new(earlier, later) if [earlier, later].all? { |codes| codes.any? { !_1.file.empty? } }
        was = new(before, earlier, files)
        now = new(after, later, files)
        was.follow(now) if files
        [was, now]
      end

      def self.codes_of(side) = side.catalog.codes.reject { |code| code.kind == :jit }
      private_class_method :codes_of

      def initialize(selection, codes, files)
        @selection = selection
        @codes = codes
        @files = files
        @keys = codes.to_h { |code| [code.identity, files ? own_key(code) : code.name] }
        @distances = Hash.new(0)
      end

      def key(code) = @keys.fetch(code.identity)
      def file(code) = code.kind == :gc ? :gc : @files&.key(code) || code.file

      # Where the line is in the later profile, if it moved with its method.
      def line(site) = site.line.zero? ? 0 : site.line + @distances[site.code.identity]

      # Takes the keys of a later profile.
      def follow(later)
        follow_methods(later)
        others = later.by_file
        by_file.each { |path, codes| follow_lines(codes, others.fetch(path, []), later) }
        starts = later.codes.to_h { |code| [later.key(code), code.start_line] }
        @codes.each do |code|
          start = starts.fetch(key(code), 0)
          @distances[code.identity] = start - code.start_line if start.positive? && code.start_line.positive?
        end
      end

      protected

      attr_reader :codes

      def by_file = @codes.select { |code| code.origin.ruby? }.group_by { |code| file(code) }
      def by_name = @codes.reject(&:anonymous?).group_by(&:portable_name)

      def items(codes)
        codes.uniq { |code| "#{code.start_line} #{code.portable_name}" }
             .map { |code| Alignment::Item.new(code.portable_name, code.start_line, shares[code.identity]) }
      end

      private

      def own_key(code, variant = code.variant) = "#{code.portable_name}\0#{file(code)}\0#{variant}"

      # A method with a name of its own is the same one in whatever file it has moved to.
      def follow_methods(later)
        others = later.by_name
        by_name.each do |name, codes|
          next if name != codes.fetch(0).name

          keys = others.fetch(name, []).map { |code| later.key(code) }
          fresh = keys - codes.map { |code| key(code) }
          codes.each { |code| @keys[code.identity] = fresh.shift || key(code) unless keys.include?(key(code)) }
        end
      end

      def follow_lines(codes, others, later)
        return if others.empty? || codes.none?(&:anonymous?)

        lines = moved_lines(items(codes), later.items(others))
        codes.select(&:anonymous?).each do |code|
          line = lines.fetch([code.portable_name, code.start_line]) { "#{code.start_line}, gone" }
          @keys[code.identity] = own_key(code, line)
        end
      end

      # A name and its line before => its line after. The only one of its name pairs even if it moved past others.
      def moved_lines(before, after)
        others = after.group_by(&:name)
        lone = before.group_by(&:name).filter_map do |name, items|
          items + others.fetch(name) if items.one? && others[name]&.one?
        end
        (Alignment.new(before, after).pairs + lone).to_h { |item, other| [[item.name, item.line], other.line] }
      end

      def shares
        @shares ||= begin
          tables = @selection.tables
          groups = @selection.catalog.group { |site| site.code.identity }
          weights = @selection.all_values(tables.columns.at(tables.default_column)&.first.to_s)
          whole = [weights.sum, 1].max
          groups.keys.zip(tables.totals(groups.ids, weights).last.map { |total| [total, 0].max.fdiv(whole) }).to_h
        end
      end
    end
  end
end
