# frozen_string_literal: true

# Profiles a program with no change to it: RUBYOPT=-rprofiler/autostart, with options in PROFILER_* variables.
begin
  require_relative "../profiler"
  require_relative "run/autostart"
rescue ScriptError, StandardError => e
  # As in a child process that runs another Ruby than the extension was built for.
  $stderr.write("profiler: not profiling: #{e.message.lines(chomp: true).first(2).join(": ")}\n")
  # The file that Markers#started would make, had it loaded.
  parts = ENV.fetch("PROFILER_SESSION_PARTS", "")
  File.write(File.join(parts, "#{Process.pid}.started"), "") if File.writable?(parts)
else
  Profiler.const_get(:Autostart).call
end
