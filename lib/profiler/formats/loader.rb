# frozen_string_literal: true

require_relative "../profile"

module Profiler
  # Reads a profile in any format, which it tells by the contents and never by the name.
  module Loader
    # For a file, and again for what it inflates to.
    MAX_BYTES = 512 << 20
    CHUNK = 1 << 20

    GZIP = "\x1f\x8b".b.freeze
    MARSHAL = "\x04\x08".b.freeze
    # A byte order mark, or else a run of ASCII in pairs of bytes.
    WIDE = { /\A(?:\xFF\xFE|(?:[\t-~]\0){6})/n => "UTF-16LE", /\A(?:\xFE\xFF|(?:\0[\t-~]){6})/n => "UTF-16BE" }.freeze
    # Every pprof file has some of these among its first bytes, as tags and lengths.
    BINARY = /[\x00-\x08\x0e-\x19]/n
    LISTED = /\A[^.].*\.(?:pb|pprof|prof)(?:\.gz)?\z/mn

    class << self
      def load(source)
        parse(read(source))
      rescue FormatError => e
        raise FormatError, "cannot read #{Destination.path(source) || "the profile"}: #{e.message}", cause: nil
      end

      # Several sources as one Profile. Yields after each.
      def load_all(sources)
        return load(sources.fetch(0)) if sources.size == 1

        Merge.files(sources) { |source| load(source).tap { yield if block_given? } }
      end

      # Replaces each directory with the pprof files in it, in order of name.
      def expand(paths)
        paths.flat_map do |path|
          next [path] unless File.directory?(path)

          files = Dir.children(path).sort.select { |name| LISTED.match?(name.b) }.map { |name| File.join(path, name) }
          files.select! { |file| File.file?(file) }
          files.empty? ? raise(Error, "there are no profiles (*.pb.gz) in #{path}") : files
        end
      end

      private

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
        # A server that compresses what it sends can leave a download gzipped twice.
        2.times { bytes = Tables.gunzip(bytes, MAX_BYTES) || too_big("inflates to more") if bytes.start_with?(GZIP) }
        raise FormatError, "it is empty" if bytes.empty?
        raise FormatError, "it is Marshal data, which is unsafe to load; try `stackprof --json`" if marshal?(bytes)

        text = text(bytes)
        return parse_text(text) if text

        tables = Tables.decode(bytes)
        Profile.new(tables, Stats.parse(tables.comments))
      end

      def marshal?(bytes) = bytes.start_with?(MARSHAL)

      # The bytes as UTF-8, or nil when they are not text. Files that were joined have a byte order mark each.
      def text(bytes)
        head = bytes[0, 4096].to_s
        wide = WIDE.find { |pattern, _encoding| pattern.match?(head) }&.last
        return if !wide && BINARY.match?(head)

        bytes.force_encoding(wide || narrow(bytes)).scrub.encode("UTF-8", undef: :replace)
             .gsub(/^\uFEFF/, "").delete_suffix("\x1a")
      end

      # Text with no UTF-8 character in it, yet not ASCII, is most likely from Windows.
      def narrow(bytes) = bytes.dup.force_encoding("UTF-8").scrub("").ascii_only? ? "Windows-1252" : "UTF-8"

      def parse_text(text) = (text.match?(/\A\s*+\{\s*+["}]/) ? Formats::Stackprof : Formats::Folded).read(text)
    end
  end
  private_constant :Loader
end
