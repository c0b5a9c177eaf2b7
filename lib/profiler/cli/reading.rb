# frozen_string_literal: true

require_relative "overwriting"
require_relative "time_flags"
require_relative "../reporter"
require_relative "../runtime/utf8"

module Profiler
  module CLI
    # The options that the commands which read profiles share. They gather in `options`, for Reporter.
    class Reading < Command
      include TimeFlags

      private

      def options = @options ||= {}

      def by_minute? = Minutes.wanted?(options[:by])

      def report_flags(parser)
        display_options(parser)
        filter_options(parser)
        folding_options(parser)
      end

      def filter_options(parser)
        parser.on("-t", "--type TYPE", "Sample type: wall, cpu, alloc_space, inuse_space, ...") do |type|
          options[:type] = UTF8.scrub(type)
        end
        parser.on("-l", "--label KEY=VALUE", "Only samples with this label; * is any text") do |pair|
          add_label(UTF8.scrub(pair))
        end
        list_option(parser, :threads, "--thread PATTERN", "Only threads with this name or id")
        list_option(parser, :focus, "--focus PATTERN", "Only stacks through a matching method or file")
        list_option(parser, :ignore, "--ignore PATTERN", "No stacks through a matching method or file")
        time_options(parser)
      end

      def display_options(parser)
        parser.on("-b", "--by WHAT", "Sum by method, line, file, gem, library, thread, class,",
                  "minute, endpoint or any label; or by several: thread,endpoint") do |by|
          options[:by] = [*options[:by], UTF8.scrub(by)]
        end
        parser.on("-s", "--sort ORDER", "self or total") { |order| options[:sort] = sort_order(UTF8.scrub(order)) }
        parser.on("-n", "--limit ROWS", /\A\d{1,9}\z/, "Rows in a table (default: 15; 0 for all)") do |rows|
          options[:limit] = rows.to_i
        end
        parser.on("--json", "Print JSON, with every row unless --limit is given") { options[:json] = true }
        parser.on("--[no-]color", "Colour the text (default: on a terminal)") { |on| options[:colour] = on }
      end

      def folding_options(parser)
        parser.on("--idle", "Count the waits of idle threads too") { options[:idle] = true }
        list_option(parser, :hide, "--hide PATTERN", "Charge matching frames to their callers")
        parser.on("--app", "Charge everything to the app's own code") { options[:app] = true }
        parser.on("--no-native", "Charge C and kernel frames to their Ruby callers") { options[:native] = false }
      end

      def list_option(parser, key, *definition) = parser.on(*definition) { |text| options[key] = [*options[key], text] }

      def sort_order(text)
        start = text.strip.downcase
        (%i[self total].find { |order| order.start_with?(start) } unless start.empty?) ||
          raise(UsageError, "--sort takes self or total, not #{text}")
      end

      def add_label(pair)
        key, sign, value = pair.partition("=")
        raise UsageError, "--label takes KEY=VALUE, not #{pair}" if sign.empty?

        options[:labels] = options[:labels].to_h.merge(key => [value]) { |_key, known, added| known + added }
      end

      def report_options = options[:json] ? { limit: 0, **options } : options

      def show(document)
        if options[:json]
          require "json"
          out.puts JSON.pretty_generate(document.to_h)
        else
          Reporter::Printer.new(out, colour: options.fetch(:colour) { Terminal.colour?(out) }).print(document)
        end
      end
    end
  end
end
