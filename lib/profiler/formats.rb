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

        # The wait for code has an end, since a signal may have come in the middle of a `require`.
        writer = outside_trap(10) { Catalog && const_get(WRITERS.fetch(name)) }
        outside_trap { writer.write(profile, io, **options) }
      end

      private

      # A signal handler can neither load code nor take a lock, but a thread that it waits for can.
      def outside_trap(seconds = nil)
        return yield unless trapped?

        thread = Thread.new do
          [yield, nil]
        rescue StandardError, ScriptError => e
          [nil, e]
        end
        result, error = thread.join(seconds)&.value || [nil, Error.new("cannot load code in this signal handler")]
        error ? raise(error) : result
      end

      def trapped?
        Thread::Mutex.new.synchronize { false }
      rescue ThreadError
        true
      end

      def named(format)
        NAMES.find { |name| name.name == format.to_s } || EXTENSIONS[".#{format}"] ||
          raise(ArgumentError, "format must be #{NAMES.map(&:inspect).join(" or ")}, not #{format.inspect}")
      end
    end
  end
  private_constant :Formats
end
