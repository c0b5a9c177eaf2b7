# frozen_string_literal: true

require_relative "../files/temp_path"

module Profiler
  module Continuous
    # Where a process's forked children leave their last profile, for it to send with its own next one. A worker
    # that forks for each job then neither waits for the server after each, nor floods it.
    #
    # It is a file with no name, which children inherit. Each entry is a length and a pprof file.
    class ChildProfiles
      MAX_BYTES = 16 << 20
      OPEN = 0o600
      CLOSED = 0o400

      # Nil where no temporary file can be made.
      def self.create
        path = TempPath.choose or return

        file = File.new(path, File::RDWR | File::APPEND | File::CREAT | File::EXCL, OPEN).binmode
        File.unlink(path)
        new(file)
      rescue SystemCallError
        nil
      end

      def initialize(file)
        @file = file
        @identity = identity
        @owner = Process.pid
      end

      # In a child. Returns false when the parent would never read it.
      def put?(pprof)
        return false unless Process.ppid == @owner && intact?

        locked(wait: true) do
          room = @file.stat.mode.anybits?(OPEN ^ CLOSED) && @file.size + pprof.bytesize <= MAX_BYTES
          room && @file.syswrite([pprof.bytesize, pprof].pack("Na*")) == pprof.bytesize + 4
        end || false
      rescue SystemCallError
        false
      end

      # In the parent. Removes the entries and returns them. After the `last` time, children are turned away.
      def take(last: false)
        return [] unless intact? && (last || @file.size.positive?)

        locked(wait: last) do
          @file.chmod(CLOSED) if last
          @file.rewind
          entries(@file.read).tap { @file.truncate(0) }
        end || []
      end

      def close
        @file.close if intact?
      end

      private

      # Nil if another process has the file and this one does not `wait`.
      def locked(wait:)
        until Disk.set_lock(@file.fileno, true)
          return unless wait

          sleep 0.001
        end
        begin
          yield
        ensure
          Disk.set_lock(@file.fileno, false)
        end
      end

      def identity = @file.stat.then { |stat| [stat.dev, stat.ino] }

      # Code that turns a process into a daemon may close every descriptor, and the number is then used again.
      def intact?
        identity == @identity
      rescue IOError, SystemCallError
        false
      end

      def entries(bytes)
        found = [] # : Array[String]
        offset = 0
        while offset + 4 <= bytes.bytesize
          length = bytes.unpack1("N", offset:).to_i
          found << bytes.byteslice(offset + 4, length).to_s
          offset += 4 + length
        end
        found
      end
    end
    private_constant :ChildProfiles
  end
end
