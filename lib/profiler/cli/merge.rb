# frozen_string_literal: true

require_relative "writing"

module Profiler
  module CLI
    # `profiler merge`
    class Merge < Writing
      ABOUT = <<~TEXT
        merge [options] FILE... --out FILE

        Joins profiles, or directories of them, into one. Each sample is labelled with the pid that it came from.

          profiler merge tmp/profiles --label endpoint=users#show --out users.pb.gz
      TEXT

      def run(arguments)
        paths = parse_paths(arguments, ABOUT)
        write(paths, options[:out] || raise(UsageError, "say where to write with --out"))
      end
    end
  end
end
