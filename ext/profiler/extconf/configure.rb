# frozen_string_literal: true

require "mkmf"
require_relative "libraries"
require_relative "sources"

PORTABLE = PLATFORM.macos? || enable_config("portable", false)

begin
  Libraries.find
rescue Libraries::Missing => e
  PLATFORM.macos? ? raise : abort(e.advice)
end

require_relative "../os/probes"
require_relative "../vm/probes"

if enable_config("static", false)
  $libs = $libs.gsub("-lprotobuf-c", "-l:libprotobuf-c.a")
  $DLDFLAGS << " -Wl,--exclude-libs,ALL"
  $CFLAGS << " -g0"
  # Whichever Ruby loads the extension has these names, in a libruby of any name or in its executable.
  $LIBRUBYARG = $LIBRUBYARG_SHARED = ""
  $LIBPATH.clear
  $DEFLIBPATH.clear
  [$LDFLAGS, $DLDFLAGS].each { |flags| flags.gsub!(/-Wl,-rpath\S*|-L\S+/, "") }
end

append_cflags(%w[-std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement])
append_cflags("-Werror") if enable_config("werror", false)
$defs << "-D_GNU_SOURCE"
$defs << "-D_DARWIN_C_SOURCE" if PLATFORM.macos?

# Objects land in one folder, so no two sources may share a name.
linux_build = PORTABLE ? :portable : :linux
sources = Sources.of(PLATFORM.macos? ? :macos : linux_build)
$srcs = sources.map { |path| File.basename(path) }
$VPATH.concat(sources.map { |path| "$(srcdir)/#{File.dirname(path)}" }.uniq)
$headers.concat(Dir.glob("*/**/*.h", base: Sources::ROOT).map { |path| "$(srcdir)/#{path}" })

create_makefile("profiler/profiler")
