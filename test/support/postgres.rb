# frozen_string_literal: true

require "etc"
require "tmpdir"

# A PostgreSQL server of the test's own, on a socket in a new folder.
module Postgres
  # Yields its URL.
  def self.run
    Dir.mktmpdir("profiler-pg") do |folder|
      FileUtils.chown("nobody", nil, folder) if Process.uid.zero?
      call(folder, "initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-locale")
      call(folder, "pg_ctl", "start", "--wait", "--options=-F -k #{folder} -h ''")
      begin
        yield "postgresql:///postgres?user=test&host=#{folder}"
      ensure
        call(folder, "pg_ctl", "stop", "--mode=immediate")
      end
    end
  end

  # It refuses to run as root.
  def self.call(folder, program, *arguments)
    path = Dir.glob("/usr/lib/postgresql/*/bin/#{program}").max || program
    user = Process.uid.zero? ? Etc.getpwnam("nobody").then { { uid: _1.uid, gid: _1.gid } } : {}
    system(path, "--pgdata=#{folder}/data", *arguments, chdir: folder, %i[out err] => ["#{folder}/log", "a"], **user) or
      raise "#{program} failed: #{File.read("#{folder}/log")}"
  end
end
