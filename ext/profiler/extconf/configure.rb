# frozen_string_literal: true

require "mkmf"
require_relative "libraries"

begin
  Libraries.find
rescue Libraries::Missing => e
  PLATFORM.macos? ? raise : abort(e.advice)
end

# Optional: elfutils gives native frames their files and lines, and the names that are not exported. It is loaded
# when first wanted, so it is not linked.
dir_config("libdw")
if enable_config("libdw", true) && have_header("elfutils/libdwfl.h")
  $defs << "-DHAVE_LIBDW"
else
  message "Building without libdw (libdw-dev, elfutils-devel): native frames get exported names only.\n"
end

require_relative "../os/probes"
require_relative "../vm/probes"

if enable_config("static", false)
  $libs = $libs.gsub("-lprotobuf-c", "-l:libprotobuf-c.a")
  $DLDFLAGS << " -Wl,--exclude-libs,ALL"
  # Whichever Ruby loads the extension has these names, in a libruby of any name or in its executable.
  $LIBRUBYARG = $LIBRUBYARG_SHARED = ""
  $LIBPATH.clear
  $DEFLIBPATH.clear
  [$LDFLAGS, $DLDFLAGS].each { |flags| flags.gsub!(/-Wl,-rpath\S*|-L\S+/, "") }
end

append_cflags(%w[-std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement])
append_cflags("-Werror") if enable_config("werror", false)
$defs << "-D_GNU_SOURCE"

# Objects land in one folder, so no two sources may share a name.
root = File.dirname(__dir__)
sources = Dir.glob("*/**/*.c", base: root)
$srcs = sources.map { |path| File.basename(path) }
$VPATH.concat(sources.map { |path| "$(srcdir)/#{File.dirname(path)}" }.uniq)
$headers.concat(Dir.glob("*/**/*.h", base: root).map { |path| "$(srcdir)/#{path}" })

create_makefile("profiler/profiler")
