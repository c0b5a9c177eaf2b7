# frozen_string_literal: true

require_relative "../reporter"

module Profiler
  module Formats
    # What `profiler report` prints with no options.
    module Text
      def self.write(profile, io) = Reporter::Printer.new(io).print(Reporter.build(profile))
    end
  end
end
