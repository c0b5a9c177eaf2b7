# frozen_string_literal: true

# Reopening someone else's Profiler would mix our methods into theirs, or fail with a bare TypeError.
if (place = Object.const_source_location(:Profiler))
  file, line = place
  ours = file.to_s.start_with?(File.dirname(__FILE__, 2)) ||
         $LOADED_FEATURES.any? { |path| path.match?(%r{/profiler/([\d.]+/)?profiler\.(so|bundle)\z}) }
  unless ours
    raise LoadError, "the profiler gem needs the constant Profiler, which " \
                     "#{file ? "#{file}:#{line}" : "a C extension"} has already defined. " \
                     "Rename that one, or move it into a namespace."
  end
end
