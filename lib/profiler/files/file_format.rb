# frozen_string_literal: true

module Profiler
  # Which format a name or a path stands for.
  module FileFormat
    # A longer ending comes before any that it ends with.
    EXTENSIONS = {
      ".html" => :html, ".htm" => :html, ".folded" => :folded, ".collapsed" => :folded, ".txt" => :text,
      ".speedscope.json" => :speedscope, ".speedscope" => :speedscope, ".trace.json" => :trace
    }.freeze
    NAMES = [:pprof, *EXTENSIONS.values.uniq].freeze

    class << self
      # The format that was asked for, else the one that the path's extension stands for, else pprof.
      def choose(format, path)
        return named(format) if format

        name = path.to_s.b.downcase
        EXTENSIONS.find { |extension, _format| name.end_with?(extension) }&.last || :pprof
      end

      private

      def named(format)
        word = format.to_s.b.strip.downcase.delete_prefix(".")
        NAMES.find { |name| name.name == word } || EXTENSIONS[".#{word}"] || (:pprof if word == "pb.gz") ||
          raise(ArgumentError, "format must be #{NAMES.map(&:inspect).join(" or ")}, not #{format.inspect}")
      end
    end
  end
  private_constant :FileFormat
end
