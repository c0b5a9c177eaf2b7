# frozen_string_literal: true

# Flags:
#   --disable-recording         build nothing, as on a system that the extension is not written for
#   --enable-portable           use no call that only Linux has, as on macOS
#   --with-protobuf-c-dir=DIR   likewise for zlib and libdw
#   --enable-static             for the platform gem: link protobuf-c in, and nothing of this machine's Ruby
#   --disable-libdw, --disable-unwinder, --enable-werror

require_relative "../../lib/profiler/runtime/platform"
require_relative "extconf/no_extension"

PLATFORM = Profiler.const_get(:Platform)

# Before mkmf, which other Rubies may be unable to load.
if ARGV.include?("--disable-recording")
  NoExtension.install("it was installed with --disable-recording. Install it again without that flag")
elsif PLATFORM.refusal
  NoExtension.install(PLATFORM.refusal)
elsif PLATFORM.macos?
  require_relative "extconf/macos"
  MacOS.configure_or_fall_back { require_relative "extconf/configure" }
else
  require_relative "extconf/configure"
end
