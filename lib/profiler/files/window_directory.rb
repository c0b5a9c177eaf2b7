# frozen_string_literal: true

require_relative "bounded_directory"
require_relative "deletion"
require_relative "window_name"

module Profiler
  # The folder of continuous mode, whose oldest files are deleted to keep it under a size and an age. A day of several
  # workers is tens of thousands of files, so they are measured without the GVL, and nothing is kept of them.
  class WindowDirectory
    # How many files one write pays to measure. A folder of n times as many is measured after one write in n. Those
    # are chosen at random, so that it also holds for processes that write only once.
    FILES_PER_WRITE = 500

    attr_reader :path

    # `max_age` is in seconds. The newest file is always kept.
    def initialize(path, max_bytes:, max_age:)
      @path = File.expand_path(path)
      @max_bytes = max_bytes.clamp(0, (1 << 63) - 1)
      @max_age = max_age.to_f
      @count = 0
    end

    # Yields the path to write, then deletes what is over the limits, also if the write failed.
    def add(name)
      BoundedDirectory.create(path)
      due = true
      begin
        yield File.join(path, name)
        due = Random.new.rand(@count + 1) <= FILES_PER_WRITE
      ensure
        prune if due
      end
    end

    private

    def prune
      @count, found = Disk.excess(path, WindowName::GLOB, @max_bytes, Time.now.to_f - @max_age)
      names = found.select(&:valid_encoding?)
      Deletion.call(path, names.grep(WindowName::PATTERN) + Deletion.abandoned(path, names, WindowName::PATTERN))
    end
  end
  private_constant :WindowDirectory
end
