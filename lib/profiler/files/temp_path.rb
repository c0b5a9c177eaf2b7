# frozen_string_literal: true

module Profiler
  # Names for temporary files and folders. The tmpdir library is a gem that the app may pin, so it is not loaded.
  module TempPath
    # A new path in the temporary folder, or nil if there is none to write to.
    def self.choose(*fallbacks)
      base = [ENV.fetch("TMPDIR", ""), "/tmp", *fallbacks].find { |dir| File.directory?(dir) && File.writable?(dir) }
      base && File.expand_path("profiler-#{Random.urandom(8).unpack1("H*")}", base)
    end
  end
  private_constant :TempPath
end
