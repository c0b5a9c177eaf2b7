# frozen_string_literal: true

module Profiler
  # The formats that a profile is written in. All but pprof load on first use.
  module Formats
    # A longer ending comes before any that it ends with.
    EXTENSIONS = {
      ".html" => :html, ".htm" => :html, ".folded" => :folded, ".collapsed" => :folded, ".txt" => :text,
      ".speedscope.json" => :speedscope, ".speedscope" => :speedscope, ".trace.json" => :trace
    }.freeze
    WRITERS = { html: :HTML, folded: :Folded, speedscope: :Speedscope, trace: :Trace, text: :Text }.freeze
    NAMES = [:pprof, *WRITERS.keys].freeze

    WRITERS.each { |name, constant| autoload constant, "#{__dir__}/formats/#{name}" }
    autoload :Stackprof, "#{__dir__}/formats/stackprof"

    class << self
      # The format that was asked for, else the one that the path's extension stands for, else pprof.
      def choose(format, path)
        return named(format) if format

        name = path.to_s.b.downcase
        EXTENSIONS.find { |extension, _format| name.end_with?(extension) }&.last || :pprof
      end

      def write(name, profile, io, **options)
        return io.write(profile.to_pprof) if name == :pprof

        writer = Traps.loading { Catalog && const_get(WRITERS.fetch(name)) }
        Traps.outside { writer.write(profile, io, **options) }
      end

      private

      def named(format)
        word = format.to_s.b.strip.downcase.delete_prefix(".")
        NAMES.find { |name| name.name == word } || EXTENSIONS[".#{word}"] || (:pprof if word == "pb.gz") ||
          raise(ArgumentError, "format must be #{NAMES.map(&:inspect).join(" or ")}, not #{format.inspect}")
      end
    end
  end
  private_constant :Formats
end
