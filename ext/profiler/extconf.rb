# frozen_string_literal: true

require "mkmf"

dir_config("protobuf-c")
dir_config("zlib")
pkg_config("libprotobuf-c")
abort "protobuf-c is missing" unless have_library("protobuf-c", "protobuf_c_version", "protobuf-c/protobuf-c.h")
abort "zlib is missing" unless have_library("z", "deflate", "zlib.h")

require_relative "vm/probes"

append_cflags(%w[-std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement])
append_cflags("-Werror") if enable_config("werror", false)
$defs << "-D_GNU_SOURCE"

sources = Dir.glob("*/*.c", base: __dir__)
$srcs = sources.map { |path| File.basename(path) }
$VPATH.concat(sources.map { |path| "$(srcdir)/#{File.dirname(path)}" }.uniq)
$headers.concat(Dir.glob("*/*.h", base: __dir__).map { |path| "$(srcdir)/#{path}" })

create_makefile("profiler/profiler")
