# frozen_string_literal: true

require_relative "bounded_directory"

module Profiler
  # Where a command or a task writes its profile.
  module Output
    # The absolute path, with its folder made. Raises now if it cannot be written, before any work is recorded.
    def self.prepare(given, prefix)
      path = File.expand_path(given || "#{prefix}-#{Time.now.strftime("%Y%m%d-%H%M%S")}-#{Process.pid}.pb.gz")
      raise Errno::EISDIR if File.directory?(path)

      BoundedDirectory.create(File.dirname(path))
      raise Errno::EACCES unless File.writable?(Destination.special?(path) ? path : File.dirname(path))

      path
    rescue SystemCallError => e
      raise Error, "cannot write #{path}: #{e.class.exception.message}"
    end
  end
  private_constant :Output
end
