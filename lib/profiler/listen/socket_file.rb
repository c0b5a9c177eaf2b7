# frozen_string_literal: true

module Profiler
  # Where a process of the portable build listens: in a file named by its pid, in a folder that only its user can enter.
  module SocketFile
    class << self
      def address(pid) = "#{folder}/#{pid}"

      def bind
        make_folder
        remove_stale_files
        UNIXServer.new(address(Process.pid))
      end

      def release = remove(Process.pid)

      # Nil if the process does not listen here.
      def connect(pid)
        return unless File.socket?(address(pid))

        check_folder
        UNIXSocket.new(address(pid))
      rescue Errno::ECONNREFUSED, Errno::ENOENT
        nil
      end

      private

      # Not under TMPDIR, which the two sides need not agree on, and which can be too long for a socket's name.
      def folder = "/tmp/profiler-#{Process.euid}"

      def make_folder
        Dir.mkdir(folder, 0o700)
      rescue Errno::EEXIST
        check_folder
      end

      def check_folder
        stat = File.lstat(folder)
        return if stat.directory? && stat.owned? && stat.mode.nobits?(0o077)

        raise Error, "#{folder} must be a folder of this user's that nobody else can enter"
      end

      # A process that is killed, or that ends with `exit!`, leaves its file. It may have had this pid.
      def remove_stale_files
        Dir.children(folder).grep(/\A\d{1,9}\z/).map(&:to_i).each { |pid| remove(pid) unless another_process?(pid) }
      end

      def another_process?(pid)
        pid != Process.pid && Process.kill(0, pid).positive?
      rescue Errno::ESRCH, Errno::EPERM
        false
      end

      def remove(pid)
        File.unlink(address(pid))
      rescue SystemCallError
        nil
      end
    end
  end
  private_constant :SocketFile
end
