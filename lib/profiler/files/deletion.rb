# frozen_string_literal: true

module Profiler
  # Deletes files in a folder that other processes delete from too.
  module Deletion
    # What Destination and Disk call a file until it is whole. One that nothing has written to for ABANDONED_AFTER
    # seconds is from a process that was killed.
    PARTIAL = /\A\.(?:profiler-\h{16}|(?<name>.+))\.tmp\z/
    ABANDONED_AFTER = 60

    class << self
      # One call releases the GVL once, but stops at the first file that fails, as when another process deleted it.
      def call(folder, names)
        File.delete(*names.map { |name| File.join(folder, name) }) unless names.empty?
      rescue SystemCallError
        failures = (names & Disk.list(folder)).filter_map { |name| failure_to_delete(File.join(folder, name)) }
        raise failures.fetch(0) unless failures.empty?
      end

      # Those of `names` that were to become a file of this pattern, and never will.
      def abandoned(folder, names, pattern)
        names.grep(PARTIAL).select do |partial|
          name = partial[PARTIAL, "name"]
          (name.nil? || pattern.match?(name)) && Time.now - File.mtime(File.join(folder, partial)) > ABANDONED_AFTER
        rescue Errno::ENOENT
          false
        end
      end

      private

      def failure_to_delete(file)
        File.delete(file)
        nil
      rescue SystemCallError => e
        e unless e.is_a?(Errno::ENOENT)
      end
    end
  end
  private_constant :Deletion
end
