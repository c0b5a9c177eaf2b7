# frozen_string_literal: true

require "mkmf"

unless RUBY_ENGINE == "ruby" && RUBY_PLATFORM.include?("linux")
  abort "profiler runs on MRI (CRuby) on Linux, and this is #{RUBY_ENGINE} on #{RUBY_PLATFORM}."
end

PACKAGES = {
  "protobuf-c" => { apt: "libprotobuf-c-dev", dnf: "protobuf-c-devel", apk: "protobuf-c-dev", pacman: "protobuf-c" },
  "zlib" => { apt: "zlib1g-dev", dnf: "zlib-devel", apk: "zlib-dev", pacman: "zlib" }
}.freeze

def missing(library, problem)
  packages = PACKAGES.fetch(library)
  abort <<~TEXT

    profiler needs #{library}, but #{problem}. To install it:

      Debian, Ubuntu  apt install #{packages[:apt]}
      Fedora, RHEL    dnf install #{packages[:dnf]}
      Alpine          apk add #{packages[:apk]}
      Arch            pacman -S #{packages[:pacman]}

    If it is somewhere else, say where:

      bundle config set build.profiler --with-#{library}-dir=PREFIX
      gem install ./profiler-*.gem -- --with-#{library}-dir=PREFIX

    What the compiler said is in mkmf.log.

  TEXT
end

def need_library(library, package:, header:, link:, function:)
  pkg_config(package) if dir_config(library).none?
  missing(library, "#{header} was not found") unless have_header(header)
  missing(library, "lib#{link} cannot be linked") unless have_library(link, function, header)
end

need_library("protobuf-c", package: "libprotobuf-c", header: "protobuf-c/protobuf-c.h",
                           link: "protobuf-c", function: "protobuf_c_version")
unless try_static_assert("PROTOBUF_C_VERSION_NUMBER >= 1003000", "protobuf-c/protobuf-c.h")
  missing("protobuf-c", "the one that was found is older than 1.3")
end
need_library("zlib", package: "zlib", header: "zlib.h", link: "z", function: "deflate")

# Optional: elfutils gives native frames their files and lines, and the names that are not exported. It is loaded
# when first wanted, so it is not linked.
dir_config("libdw")
if enable_config("libdw", true) && have_header("elfutils/libdwfl.h")
  $defs << "-DHAVE_LIBDW"
else
  message "Building without libdw (libdw-dev, elfutils-devel): native frames get exported names only.\n"
end

require_relative "os/probes"
require_relative "vm/probes"

append_cflags(%w[-std=gnu11 -fvisibility=hidden -Wno-declaration-after-statement])
append_cflags("-Werror") if enable_config("werror", false)
$defs << "-D_GNU_SOURCE"

# Objects land in one folder, so no two sources may share a name.
sources = Dir.glob("*/*.c", base: __dir__)
$srcs = sources.map { |path| File.basename(path) }
$VPATH.concat(sources.map { |path| "$(srcdir)/#{File.dirname(path)}" }.uniq)
$headers.concat(Dir.glob("*/*.h", base: __dir__).map { |path| "$(srcdir)/#{path}" })

create_makefile("profiler/profiler")
