# frozen_string_literal: true

module Profiler
  # Where a file is written: a path, atomically, or an IO.
  module Destination
    class << self
      # Pathname has #write too, and File has #to_path.
      def path?(target) = target.is_a?(String) || (target.respond_to?(:to_path) && !target.respond_to?(:to_io))

      # The name of the file behind a path or an IO, if there is one.
      def path(target)
        return File.path(target) if path?(target)

        target.path if target.is_a?(File) || (target.respond_to?(:to_io) && target.respond_to?(:path))
      end

      # A rename would replace a device or a pipe, or the file that /dev/stdout is redirected to.
      def special?(path)
        path.start_with?("/dev/std", "/dev/fd/", "/proc/") || (File.exist?(path) && !File.file?(path))
      end

      def open(target, binary: true, &block)
        return write_path(File.path(target), &block) if path?(target)
        raise ArgumentError, "expected a path or an IO, not #{target.inspect}" unless target.respond_to?(:write)

        target.binmode if binary && target.respond_to?(:binmode)
        yield target
        target.flush if target.respond_to?(:flush)
      end

      private

      def write_path(path, &)
        special?(path) ? File.open(path, "ab", &) : replace(File.realdirpath(path), &)
      rescue SystemCallError => e
        raise SystemCallError.new(path, e.errno)
      end

      def replace(path)
        partial = File.join(File.dirname(path), ".profiler-#{Random.urandom(8).unpack1("H*")}.tmp")
        File.open(partial, File::WRONLY | File::CREAT | File::EXCL) do |file|
          file.binmode
          file.chmod(File.stat(path).mode) if File.file?(path)
          yield file
        end
        File.rename(partial, path)
      ensure
        File.unlink(partial) if partial && File.exist?(partial)
      end
    end
  end
  private_constant :Destination
end
