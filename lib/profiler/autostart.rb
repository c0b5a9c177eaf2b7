# frozen_string_literal: true

# Profiles a program with no change to it: RUBYOPT=-rprofiler/autostart, with options in PROFILER_* variables.
begin
  require_relative "."
  require_relative "run/autostart"
rescue LoadError, StandardError => e
  # As in a child process that runs another Ruby than the extension was built for.
  $stderr.write("profiler: not profiling: #{e.message.lines.first.to_s.chomp}\n")
else
  Profiler.const_get(:Autostart).call
end
