# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # How much one file may unpack to, in rough bytes of memory. Readers spend it before they build, so a small
      # file cannot ask for gigabytes or minutes. It grows with the file's size on disk, so a large one has room.
      class Budget
        FLOOR = 256 << 20
        RATIO = 512

        # What a number in a list takes, and what a string, a list, a table or a node of a stack takes.
        VALUE = 16
        OBJECT = 64
        # For what is slow to read in Ruby, such as a line, and may leave nothing in memory.
        RECORD = 256

        attr_reader :left

        def initialize(file_size)
          @left = [FLOOR, file_size * RATIO].max
        end

        def spend(bytes) = (exceeded if (@left -= bytes).negative?)

        def exceeded
          raise FormatError, "it unpacks to more than the limit of #{FLOOR >> 20} MiB and #{RATIO} times its size; " \
                             "if it is gzipped and you trust it, gunzip it first"
        end
      end
    end
  end
end
