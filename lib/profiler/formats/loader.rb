# frozen_string_literal: true

require_relative "readers"

module Profiler
  # Reads a profile in any format, which it tells by the contents and never by the name.
  module Loader
    # For a file, and again for what it inflates to.
    MAX_BYTES = 512 << 20
    CHUNK = 1 << 20
    # Of the budget, for each byte of text that is not UTF-8 already.
    CONVERSION_COST = 8

    GZIP = "\x1f\x8b".b.freeze
    MARSHAL = "\x04\x08".b.freeze
    # A byte order mark, or else a run of ASCII in pairs of bytes.
    WIDE = { /\A(?:\xFF\xFE|(?:[\t-~]\0){6})/n => "UTF-16LE", /\A(?:\xFE\xFF|(?:\0[\t-~]){6})/n => "UTF-16BE" }.freeze
    # Every pprof file has some of these among its first bytes, as tags and lengths.
    BINARY = /[\x00-\x08\x0e-\x19]/n
    LISTED = /\A[^.].*\.(?:pb|pprof|prof)(?:\.gz)?\z/mn
    OTHER_TOOLS = /\A(?:stackprof.*\.dump|[^.].*\.(?:folded|(?:vernier|speedscope)\.json))(?:\.gz)?\z/mn

    class << self
      def load(source)
        parse(read(source))
      rescue FormatError => e
        raise FormatError, "cannot read #{Destination.path(source) || "the profile"}: #{e.message}", cause: nil
      end

      # Several sources as one Profile. A block gets each, and returns the Profile to use.
      def load_all(sources, &change)
        one = ->(source) { change ? change.call(load(source)) : load(source) }
        sources.size == 1 ? one.call(sources.fetch(0)) : Merge.files(sources) { |source| one.call(source) }
      end

      # The names in a directory that are those of pprof files, in any order. It looks at none of them.
      def listed(directory) = Dir.children(directory).select { |name| LISTED.match?(name.b) }

      # Replaces each directory with the pprof files in it, or else with other tools' profiles, in order of name.
      def expand(paths)
        paths.flat_map do |path|
          next [path] unless File.directory?(path)

          files_in(path, LISTED) || files_in(path, OTHER_TOOLS) ||
            raise(Error, "there are no profiles (*.pb.gz) in #{path}")
        end
      end

      private

      def files_in(directory, pattern)
        names = Dir.children(directory).sort.select { |name| pattern.match?(name.b) }
        files = names.map { |name| File.join(directory, name) }.select { |file| File.file?(file) }
        files unless files.empty?
      end

      def read(source)
        return File.open(File.path(source), "rb") { |file| read(file) } if Destination.path?(source)
        raise ArgumentError, "expected a path or an IO, not #{source.inspect}" unless source.respond_to?(:read)

        too_big if source.is_a?(File) && source.stat.size > MAX_BYTES
        bytes = "".b
        while (chunk = source.read(CHUNK)) && !chunk.empty?
          too_big if (bytes << chunk.b).bytesize > MAX_BYTES
        end
        bytes
      end

      def too_big(verb = "is larger") = raise(FormatError, "it #{verb} than the limit of #{MAX_BYTES >> 20} MiB")

      def parse(bytes)
        budget = Formats::Readers::Budget.new(bytes.bytesize)
        # A server that compresses what it sends can leave a download gzipped twice.
        2.times { bytes = Tables.gunzip(bytes, MAX_BYTES) || too_big("inflates to more") if bytes.start_with?(GZIP) }
        raise FormatError, "it is empty" if bytes.empty?
        return Formats::Readers.marshal(bytes, budget) if bytes.start_with?(MARSHAL)

        head = bytes[0, 4096].to_s
        wide = WIDE.find { |pattern, _encoding| pattern.match?(head) }&.last
        return Formats::Readers.pprof(bytes, budget) if !wide && BINARY.match?(head)

        Formats::Readers.text(text(bytes, wide, budget), budget)
      end

      # Text that is neither ASCII nor has a UTF-8 character in it is most likely from Windows. Files that were joined
      # have a byte order mark each.
      def text(bytes, wide, budget)
        budget.spend(bytes.bytesize)
        text = bytes.force_encoding(wide || "UTF-8")
        if wide || !text.valid_encoding?
          budget.spend(bytes.bytesize * CONVERSION_COST)
          text.force_encoding("Windows-1252") if !wide && text.scrub("").ascii_only?
          text = text.scrub.encode("UTF-8", undef: :replace)
        end
        (text.include?("\uFEFF") ? text.delete("\uFEFF") : text).delete_suffix("\x1a")
      end
    end
  end
  private_constant :Loader
end
