# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  # The name of one request's or job's file, such as 20260301T101500.250Z-users.show-182ms-5f0c2a9e41b7d638.pb.gz.
  # Names sort by time, and hold only letters, digits, "_", "." and "-".
  class ProfileName
    PATTERN = /\A(\d{8}T\d{6}\.\d{3})Z-([\w.-]*)-(\d{1,12})ms-(\h{16})\.pb\.gz\z/

    # How each byte of an endpoint that is not a letter, a digit or "_" is written.
    ESCAPES = (0..255).to_h { |byte| [byte.chr, format("-%02X", byte)] }
                      .merge("#" => ".", "/" => "--", " " => "-_", ":" => "-.").freeze
    UNESCAPES = ESCAPES.invert.freeze

    # An endpoint is cut to this many bytes, once escaped, so that the name fits every file system. What is left of
    # its start and of its end takes up to the next two.
    MAX_ENDPOINT = 150
    KEPT_START = 80
    KEPT_END = 45

    class << self
      # Nil for a name that is not one of these. A path is not a name.
      def parse(name)
        match = PATTERN.match(name.b)
        return unless match

        parts = match.captures.map { |part| part.to_s.encode(Encoding::UTF_8) }
        new(time: parse_time(parts[0]), endpoint: unescape(parts[1]), duration: parts[2].to_i / 1000.0, id: parts[3])
      rescue ArgumentError
        nil # No such date.
      end

      # The names in a folder, newest first. A folder that does not exist yet has none.
      def list(directory) = names_in(directory, "")

      def find(directory, id) = names_in(directory, "-#{id}.pb.gz").first

      # A String by which names sort in the order that their work ended.
      def finish_order(name) = "#{parse(name)&.finish&.strftime("%Y%m%dT%H%M%S.%L")} #{name}"

      # The endpoint as a name holds it. A long one loses its middle, and gains a checksum that tells it from others.
      def shorten(endpoint)
        text = UTF8.scrub(endpoint)
        return text if text.bytesize <= MAX_ENDPOINT && escape_bytes(text.b).bytesize <= MAX_ENDPOINT

        checksum = text.each_byte.reduce(0) { |sum, byte| ((sum * 65_599) + byte) & 0xffff_ffff }
        "#{start_of(text, KEPT_START)}…#{start_of(text.reverse, KEPT_END).reverse} #{format("%08x", checksum)}"
      end

      def escape(endpoint) = escape_bytes(shorten(endpoint).b).force_encoding(Encoding::UTF_8)

      private

      def names_in(directory, ending)
        Dir.children(directory).select { |name| name.b.end_with?(ending) }.sort.reverse.filter_map do |name|
          parsed = parse(name)
          parsed if parsed.to_s == name
        end
      rescue Errno::ENOENT
        []
      end

      def start_of(text, room)
        text[0, room].to_s.each_char.take_while { |char| (room -= escape_bytes(char.b).bytesize) >= 0 }.join
      end

      def escape_bytes(bytes) = bytes.gsub(/\W/n, ESCAPES)

      def unescape(text)
        bytes = text.b.gsub(/-\h\h|-[-_.]|\./) { |piece| UNESCAPES.fetch(piece, piece) }
        UTF8.scrub(bytes)
      end

      def parse_time(stamp)
        fields = stamp.unpack("a4a2a2xa2a2a2xa3").map { |part| part.to_s.to_i }
        Time.utc(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6] * 1000)
      end
    end

    # `time` is when the work began, and `duration` is in seconds.
    attr_reader :time, :endpoint, :duration, :id

    def initialize(time:, endpoint:, duration:, id:)
      @time = time
      @endpoint = endpoint
      @duration = duration
      @id = id
      freeze
    end

    def finish = time + duration

    def to_s
      stamp = time.getutc.strftime("%Y%m%dT%H%M%S.%LZ")
      "#{stamp}-#{ProfileName.escape(endpoint)}-#{(duration * 1000).round}ms-#{id}.pb.gz"
    end
  end
  private_constant :ProfileName
end
