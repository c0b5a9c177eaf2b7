# frozen_string_literal: true

# Finds the libraries that the extension cannot do without.
module Libraries
  PACKAGES = {
    "protobuf-c" => { apt: "libprotobuf-c-dev", dnf: "protobuf-c-devel", apk: "protobuf-c-dev", pacman: "protobuf-c" },
    "zlib" => { apt: "zlib1g-dev", dnf: "zlib-devel", apk: "zlib-dev", pacman: "zlib" }
  }.freeze

  # A library is not there, or is of no use.
  class Missing < StandardError
    attr_reader :library

    def initialize(library, problem)
      super("needs #{library}, but #{problem}")
      @library = library
    end

    def advice
      packages = PACKAGES.fetch(library)
      <<~TEXT

        profiler #{message}. To install it:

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
  end

  class << self
    def find
      need("protobuf-c", package: "libprotobuf-c", header: "protobuf-c/protobuf-c.h",
                         link: "protobuf-c", function: "protobuf_c_version")
      unless try_static_assert("PROTOBUF_C_VERSION_NUMBER >= 1003000", "protobuf-c/protobuf-c.h")
        raise Missing.new("protobuf-c", "the one that was found is older than 1.3")
      end

      need("zlib", package: "zlib", header: "zlib.h", link: "z", function: "deflate")
    end

    private

    # mkmf gives every object its methods.
    def need(library, package:, header:, link:, function:)
      locate(library, package, header) if dir_config(library).none?
      raise Missing.new(library, "#{header} was not found") unless have_header(header)
      raise Missing.new(library, "lib#{link} cannot be linked") unless have_library(link, function, header)
    end

    # Homebrew's unversioned folder comes first: pkg-config names one that goes at the next upgrade.
    def locate(library, package, header)
      prefix = MacOS.homebrew(library, header) if PLATFORM.macos?
      return pkg_config(package) unless prefix

      $CPPFLAGS << " " << "-I#{prefix}/include".quote
      $LIBPATH.unshift("#{prefix}/lib")
    end
  end
end
