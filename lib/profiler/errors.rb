# frozen_string_literal: true

module Profiler
  class Error < StandardError; end

  # This Ruby or this kernel cannot do what was asked.
  class UnsupportedError < Error; end

  # A file is not a profile that can be read.
  class FormatError < Error; end
end
