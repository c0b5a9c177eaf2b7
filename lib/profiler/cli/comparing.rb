# frozen_string_literal: true

require_relative "reading"

module Profiler
  module CLI
    # What `diff` and `compare` share.
    class Comparing < Reading
      private

      def gate_option(parser, help)
        parser.on("--fail-over PERCENT", /\A\d+(?:\.\d+)?%?\z/, help) { options[:fail_over] = _1.to_f }
      end

      def page_option(parser)
        parser.on("-o", "--out FILE.html", "Also write a differential flame graph") do |path|
          raise UsageError, "--out must end in .html, and #{path} does not" unless FileFormat.choose(nil, path) == :html

          options[:out] = path
        end
      end

      def write_page(pair, path)
        Progress.show(err, "Writing") do
          Destination.open(path) { |io| Formats::HTML.write_pair(pair, io) }
        end
        err.puts "Wrote #{Terminal.safe(path)}"
      end
    end
  end
end
