# frozen_string_literal: true

require_relative "code"

module Profiler
  # A profile's frames with their code looked up, and ways to group them for summing. Every view and every text format
  # reads names through it, so they are stable here whichever program wrote the file.
  class Catalog
    # One frame: a line of some code.
    class Site
      attr_reader :code, :line

      def initialize(code, line)
        @code = code
        @line = line
      end

      def name = code.name
      def file = code.file
      def start_line = code.start_line
      def origin = code.origin
      def kind = code.kind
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

    UNKNOWN = Site.new(Code.new("(unknown)", "", 0), 0).freeze

    # By frame id. Entry 0 is UNKNOWN, which stands for an empty stack.
    attr_reader :sites

    def initialize(tables)
      @functions = tables.functions
      @mappings = tables.mappings
      known = {} # : Hash[Integer | Array[Integer], Code]
      found = tables.frames.drop(1).map do |function, line, mapping, _inlined, address|
        Site.new(known[code_key(function, mapping, address)] ||= code(function, mapping, address), line)
      end
      @sites = [UNKNOWN, *with_start_lines(found)]
    end

    # One for each identity.
    def codes = @codes ||= sites.drop(1).map(&:code).uniq(&:identity)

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

    # Like #group, for a block that needs only the Code, and is asked once about each.
    def group_codes
      keys = {} # : Hash[Code, untyped]
      keys.compare_by_identity
      group { |site| keys.fetch(site.code) { |code| keys[code] = yield(code) } }
    end

    # A block's identity => that of the method or block that it is written in: the last one before it that is less deep.
    def enclosures
      found = {} # : Hash[identity, identity]
      codes.group_by { |code| [code.base_name, code.file] }.each_value do |family|
        open = [] # : Array[Code]
        family.sort_by { |code| [code.start_line, code.depth] }.each do |code|
          open.pop while open.any? && open.fetch(-1).depth >= code.depth
          found[code.identity] = open.fetch(-1).identity if open.any?
          open << code
        end
      end
      found
    end

    private

    # An Integer for a Ruby frame, since an Array is slow to hash.
    def code_key(function, mapping, address)
      return [function, mapping, address] if function.zero? || @functions[function].first.empty?

      mapping.zero? ? function : [function, mapping]
    end

    def code(function, mapping, address)
      name, file, start_line = function.zero? ? ["", "", 0] : @functions[function]
      Code.new(name.empty? ? "0x#{address.to_s(16)}" : Tables.stable_name(name), file, [start_line, 0].max,
               (@mappings[mapping].first if mapping.positive?))
    end

    # A frame from a backtrace does not say where its block starts. Other frames of that block may.
    def with_start_lines(sites)
      started = started_blocks(sites)
      return sites if started.empty?

      sites.map do |site|
        others = started[[site.name, site.file]] if site.start_line.zero?
        later = others&.bsearch { |other| other.line >= site.line }
        later && later.start_line <= site.line ? Site.new(later.code, site.line) : site
      end
    end

    # None, unless some block lacks its start.
    def started_blocks(sites)
      return {} if sites.none? { |site| site.start_line.zero? && site.code.anonymous? }

      sites.select { |site| site.start_line.positive? && site.code.anonymous? }
           .sort_by(&:line).group_by { |site| [site.name, site.file] }
    end
  end
  private_constant :Catalog
end
