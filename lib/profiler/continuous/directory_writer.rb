# frozen_string_literal: true

require_relative "../files/window_directory"

module Profiler
  module Continuous
    # Writes each profile to a directory, whose oldest files make room. It answers what an Uploader does.
    class DirectoryWriter
      attr_reader :directory

      # A forked child passes its parent's `directory`, which knows how large it is.
      def initialize(settings, status, directory = nil)
        @status = status
        @directory = directory || WindowDirectory.new(settings.directory.to_s, max_bytes: settings.max_bytes,
                                                                               max_age: settings.max_age)
        BoundedDirectory.create(@directory.path)
        raise Errno::EACCES, @directory.path unless File.writable?(@directory.path)
      rescue SystemCallError => e
        raise Error, "profiles cannot be written to #{settings.directory}: #{e.message}"
      end

      def deliver(profile)
        @directory.add(WindowName.of(Time.now, Process.pid)) { |path| profile.export(path) }
        @status.add(:sent)
      end

      # A profile is on disk when `deliver` returns, so there is no queue to manage.
      def queued = 0
      def preload = nil
      def begin_stop = nil
      def close(_seconds) = nil
      def abandon = nil
    end
    private_constant :DirectoryWriter
  end
end
