# frozen_string_literal: true

require_relative "reading"

module Profiler
  module CLI
    # What the commands that write a profile share.
    class Writing < Reading
      private

      def parse_paths(arguments, about)
        parse(arguments, about) do |parser|
          parser.on("-o", "--out FILE", "Where to write; `-` is standard output") { |path| options[:out] = path }
          parser.on("-f", "--format FORMAT", "#{FileFormat::NAMES.join(", ")} (default: by extension)") do |name|
            options[:format] = FileFormat.choose(name, nil)
          rescue ArgumentError
            raise UsageError, "unknown format #{name}; the formats are #{FileFormat::NAMES.join(", ")}"
          end
          filter_options(parser)
        end
      end

      def filtered(profile)
        selection = Reporter::Selection.new(profile, Reporter::Query.new([profile], **options, idle: true))
        selection.filter.misses.each { |text| err.puts "profiler: #{Terminal.safe(text)}" }
        selection.to_profile
      end

      def write(paths, target)
        format = FileFormat.choose(options[:format], target)
        if target == "-" && format == :pprof && out.tty?
          raise UsageError, "pprof is binary, so it is not written to a terminal"
        end

        Overwriting.refuse(target, format, paths) unless target == "-"
        profile = filtered(read_span(paths, echo: true))
        return profile.export(out, format:) && 0 if target == "-"

        Progress.show(err, "Writing") { profile.export(target, format:) }
        out.puts Terminal.safe(target)
        0
      end
    end
  end
end
