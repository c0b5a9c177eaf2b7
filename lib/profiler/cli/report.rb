# frozen_string_literal: true

require_relative "reading"

module Profiler
  module CLI
    # `profiler report`
    class Report < Reading
      ABOUT = <<~TEXT
        report [options] FILE...

        Shows where the time or memory went. Several files, or a directory of them, are read as one, and
        `-` is standard input. A PATTERN is plain text or a regular expression. Filters can be repeated.

          profiler report app.pb.gz --by gem
          profiler report app.pb.gz --by thread,endpoint
          profiler report app.pb.gz --events
          profiler report tmp/profiles --label endpoint=users#show --app
          profiler report tmp/continuous --by minute
          profiler report tmp/continuous --at 14:03
          profiler report app.pb.gz --method Cart#total --source Cart#total
      TEXT

      def run(arguments)
        paths = parse(arguments, ABOUT) do |parser|
          view_options(parser)
          report_flags(parser)
        end
        profile = read_span(paths, by_minute: by_minute?)
        out.puts(Progress.show(err, "Summing") { answer(profile, options.except(:json, :colour)) })
        0
      end

      private

      def answer(profile, keywords)
        return profile.to_s(color: options.fetch(:colour) { Terminal.colour?(out) }, **keywords) unless options[:json]

        require "json"
        JSON.pretty_generate(profile.report(**keywords))
      end

      def view_options(parser)
        parser.on("--tree", "The call tree") { options[:tree] = true }
        parser.on("-m", "--method PATTERN", "The callers and callees of one method") { |text| options[:method] = text }
        parser.on("--source PATTERN", "The source lines of one method") { |text| options[:source] = text }
        parser.on("--interpreted", "Hot methods that the JIT has not compiled") { options[:interpreted] = true }
        parser.on("--events", "Queries, views and other events, by name and calling line") { options[:events] = true }
        parser.on("--gvl", "Who held the GVL while others waited") { options[:gvl] = true }
      end
    end
  end
end
