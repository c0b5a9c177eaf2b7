# frozen_string_literal: true

# What the processes of a child that missed its deadline were doing, read before they are killed.
module Autopsy
  GDB = %w[timeout -s KILL 60 gdb -nx -batch -iex] + ["set debuginfod enabled off", "-ex", "thread apply all bt 40"]

  class << self
    # Those in the child's process group, and daemons that left it but still write to its file.
    def processes(group, err)
      Dir.children("/proc").grep(/\A\d+\z/).map(&:to_i).select do |pid|
        Process.getpgid(pid) == group || File.identical?("/proc/#{pid}/fd/2", err)
      rescue SystemCallError
        false
      end
    end

    # Two looks, a second apart, tell a thread that is stuck from one that spins or is starved.
    def report(pids)
      first = pids.map { |pid| threads(pid) }
      sleep 1
      lines = pids.zip(first).map { |pid, before| ["process #{pid}", before, "a second later", threads(pid)] }
      ["load: #{read("/proc/loadavg")}", lines, pids.first(4).map { |pid| backtraces(pid) }].join("\n")
    end

    private

    def threads(pid)
      Dir.glob("/proc/#{pid}/task/*").map do |task|
        status = read("#{task}/status").scan(/^(?:Name|State|SigPnd|ShdPnd|SigBlk|SigIgn|\w+_switches):\s*.*/)
        running, runnable = read("#{task}/schedstat").split
        "  #{File.basename(task)} #{status.join(" ").tr("\t", " ")} running_ns: #{running} runnable_ns: #{runnable} " \
          "wchan: #{read("#{task}/wchan")} syscall: #{read("#{task}/syscall").split.first}"
      end
    end

    def backtraces(pid)
      IO.popen([*GDB, "-p", pid.to_s], in: File::NULL, err: %i[child out], &:read).scrub
    rescue SystemCallError => e
      "no backtraces: #{e.message}"
    end

    def read(path)
      File.read(path).scrub.strip
    rescue SystemCallError
      ""
    end
  end
end
