# frozen_string_literal: true

require_relative "../../runtime/utf8"

module Profiler
  module Formats
    module HTML
      # The source lines that a page carries: those of the sampled methods, and no others, since pages get passed on.
      module Excerpts
        # A profile may come from anyone and name any file, so only source code is read.
        SOURCE = /\.(?:rb|ru|rake|erb|haml|slim|jbuilder|builder|thor|gemspec|c|h|cc|cpp|hpp|rs)\z|\bRakefile\z/
        RUBY_SCRIPT = /\A#!.*ruby/
        LARGEST_FILE = 2 << 20
        LONGEST_LINE = 300
        MOST_BYTES = 4 << 20

        # A sampled line comes with its method's lines up to it, if that is no more than REACH, and CONTEXT after.
        REACH = 40
        CONTEXT = 2

        class << self
          # File => pairs of a line's number and its text. The app's files have first claim on the room.
          def of(sites)
            room = MOST_BYTES
            sampled = sites.select { |site| site.line.positive? }.partition { |site| site.kind == :app }.flatten
            sampled.group_by(&:file).to_h do |file, in_file|
              lines = excerpt(file, in_file, room)
              room -= lines.sum { |_number, text| text.bytesize }
              [file, lines]
            end
          end

          private

          def excerpt(file, sites, room)
            return [] unless room.positive?

            lines = read(file)
            numbers = sites.flat_map { |site| wanted(site) }.uniq.grep(1..lines.size).sort
            numbers.map { |number| [number, lines[number - 1][0, LONGEST_LINE].to_s] }
          end

          def wanted(site)
            near = site.start_line.positive? && (site.line - site.start_line).between?(0, REACH)
            [site.start_line, *((near ? site.start_line : site.line - CONTEXT)..(site.line + CONTEXT))]
          end

          def read(file)
            path = File.realpath(file)
            return [] unless File.file?(path) && File.size(path).between?(1, LARGEST_FILE)

            text = UTF8.scrub(File.binread(path)).delete_prefix("\uFEFF")
            SOURCE.match?(path.b) || RUBY_SCRIPT.match?(text) ? text.lines(chomp: true) : []
          rescue SystemCallError, ArgumentError
            [] # Not at hand, or not a path at all.
          end
        end
      end
    end
  end
end
