# frozen_string_literal: true

module Profiler
  module CLI
    class Checkup
      # The kernel's settings that bear on perf.
      class Linux
        def initialize(features)
          @features = features
          @paranoid = sysctl("perf_event_paranoid")
          @filtered = read("/proc/self/status")&.match?(/^Seccomp:\s*[12]/)
        end

        def findings = [perf, seccomp, kernel_frames]

        private

        def perf
          setting = "kernel.perf_event_paranoid is #{@paranoid}"
          return Finding.new("Perf", true, "allowed; #{setting}") if @features[:perf_ticks]

          reason, fix = obstacle(setting)
          Finding.new("Perf", false, reason, fix)
        end

        def obstacle(setting)
          if !Sampler::BUILT_WITH_PERF
            ["the gem was built without linux/perf_event.h",
             "`apk add linux-headers` (linux-libc-dev on Debian), and install the gem again"]
          elsif @paranoid.nil?
            ["this kernel has no perf events", "none; the CPU timer stands in"]
          elsif @paranoid.to_i > 2
            [setting, "`sysctl kernel.perf_event_paranoid=2`"]
          elsif @filtered
            ["a seccomp filter is in the way; #{setting}", "see Seccomp below"]
          else
            ["perf_event_open fails, though #{setting}", "look for an emulator, a sandbox or a security module"]
          end
        end

        def seccomp
          return Finding.new("Seccomp", true, "no filter") unless @filtered
          return Finding.new("Seccomp", true, "a filter is on, and lets perf through") if @features[:perf_ticks]

          Finding.new("Seccomp", false, "a filter is on, as in most containers",
                      "let it pass perf_event_open: `docker run --cap-add PERFMON`, or in a systemd unit " \
                      "`SystemCallFilter=perf_event_open`")
        end

        def kernel_frames
          return Finding.new("Kernel frames", true, "`native: :kernel` works") if @features[:kernel_frames]

          need = "`native: :kernel` needs"
          return Finding.new("Kernel frames", false, "#{need} perf", "see Perf above") unless @features[:perf_ticks]

          Finding.new("Kernel frames", false,
                      "#{need} more rights; kernel.kptr_restrict is #{sysctl("kptr_restrict")}",
                      "`sysctl kernel.perf_event_paranoid=1 kernel.kptr_restrict=0`, or CAP_PERFMON and CAP_SYSLOG")
        end

        def sysctl(name) = read("/proc/sys/kernel/#{name}")&.to_i

        def read(path)
          File.binread(path)
        rescue SystemCallError
          nil
        end
      end
    end
  end
end
