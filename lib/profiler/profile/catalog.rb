# frozen_string_literal: true

require_relative "origin"

module Profiler
  # A profile's frames with their names, files and origins looked up, and ways to group them for summing.
  class Catalog
    # One frame. `library` is the file of its mapping.
    class Site
      attr_reader :name, :file, :line, :start_line, :library, :origin

      def initialize(name, file, line, start_line, library, origin) # rubocop:disable Metrics/ParameterLists
        @name = name
        @file = file
        @line = line
        @start_line = start_line
        @library = library
        @origin = origin
      end

      def kind = origin.kind
    end

    # `ids` is by frame id, for Tables#totals and its like. `keys` and `sites` are by group; a group's site is
    # its first frame.
    class Groups
      attr_reader :ids, :keys, :sites

      def initialize(ids, keys, sites)
        @ids = ids
        @keys = keys
        @sites = sites
      end

      def each_id = (1...keys.size).each
    end

    UNKNOWN = Site.new("(unknown)", "", 0, 0, nil, Origin.new(:other)).freeze

    # By frame id. Entry 0 is UNKNOWN, which stands for an empty stack.
    attr_reader :sites

    def initialize(tables)
      @functions = tables.functions
      @mappings = tables.mappings
      @origins = {}
      @sites = [UNKNOWN] + tables.frames.drop(1).map do |function, line, mapping, _inlined, address|
        site(function, line, mapping, address)
      end
    end

    # Groups frames by what the block returns for their Site. nil or false folds a frame away.
    def group
      numbers = { nil => 0 } # : Hash[untyped, Integer]
      firsts = [UNKNOWN]
      ids = sites.map do |site|
        key = site.equal?(UNKNOWN) ? nil : yield(site)
        key ? numbers[key] ||= firsts.push(site).size - 1 : 0
      end
      Groups.new(ids, numbers.keys, firsts)
    end

    private

    def site(function, line, mapping, address)
      library = @mappings[mapping].first if mapping.positive?
      name, file, start_line = function.zero? ? ["", "", 0] : @functions[function]
      name = "0x#{address.to_s(16)}" if name.empty?
      Site.new(name, file, line, start_line, library, @origins[[function, mapping]] ||= Origin.of(name, file, library))
    end
  end
  private_constant :Catalog
end
