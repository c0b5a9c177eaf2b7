# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  module Reporter
    # Where code is, without the part of the path that every gem or the whole app shares.
    module Place
      class << self
        def of(code, line = code.start_line)
          file = relative(code.short_file)
          return code.origin.name.to_s if file.empty?

          line.positive? ? "#{file}:#{line}" : file
        end

        def relative(path)
          path.start_with?("/") ? path.delete_prefix("#{UTF8.scrub(Dir.pwd)}/") : path
        rescue SystemCallError
          path # The current directory is gone.
        end
      end
    end
  end
end
