# frozen_string_literal: true

# What can be checked of the macOS build on Linux. zig carries macOS's headers, and the list of its libSystem's names.
module MacOSCheck
  # macOS has these names, but they do not work there, or mean something else.
  USELESS = %w[sem_init sem_destroy sem_getvalue syscall].freeze

  # What ruby/config.h would say there, where that differs from Linux in a way that matters.
  RUBY_CONFIG = %w[-DHAVE_STRLCPY -DHAVE_STRLCAT -D_DARWIN_C_SOURCE].freeze

  class << self
    def call
      portable = Sources.of(:portable).map { |path| path.pathmap("tmp/ruby-system-portable/%n.o") }
      needed = symbols(portable.grep_v(/linux_host/), "--undefined-only") - symbols(portable, "--defined-only")
      libraries, from_system = needed.partition { |name| name.match?(/\A(rb_|ruby_|protobuf_c_|(de|in)flate)/) }
      check_names(from_system)
      %w[aarch64 x86_64].each { |processor| link(processor, libraries | ruby_names) }
    end

    private

    def symbols(objects, kind) = IO.popen(["nm", "--extern-only", "--just-symbols", kind, *objects], &:read).split.uniq

    # Another compiler may leave calls that this one has optimized away.
    def ruby_names
      binary = File.read("/proc/self/maps")[%r{/\S*libruby\S*}] || RbConfig.ruby
      symbols(["--dynamic", binary], "--defined-only").grep(/\A(rb|ruby)_\w+\z/)
    end

    # Names that begin with an underscore are the compiler's and glibc's spellings of standard ones.
    def check_names(names)
      list = File.join(IO.popen(%w[zig env], &:read)[/lib_dir"?\s*[=:]\s*"(.*?)"/, 1], "libc/darwin/libSystem.tbd")
      missing = names.grep_v(/\A_/) - (File.read(list).scan(/\b_(\w+)/).flatten - USELESS)
      abort "The portable build has no names to check" unless names.include?("pthread_kill")
      abort "The portable build uses what macOS lacks: #{missing.join(", ")}" if missing.any?
      puts "macOS has all #{names.size} names that the portable build takes from the system"
    end

    # Empty functions stand in for Ruby, protobuf-c and zlib, so that any other missing name fails the link.
    def link(processor, libraries)
      flags = ["-target", "#{processor}-macos", "-O0", "-g0", "-fno-sanitize=undefined", *RUBY_CONFIG,
               CBuild.library_headers]
      build = CBuild.new("macos-#{processor}", :macos, %w[zig cc], flags)
      File.write("tmp/c/libraries.c", libraries.map { |name| "void #{name}(void) {}\n" }.join)
      puts "Linked #{build.link("profiler.dylib", [*build.compile_all, "tmp/c/libraries.c"], "-shared")}"
    end
  end
end

namespace :test do
  desc "Check the portable build's names against macOS's, and compile and link for macOS (needs zig)"
  task :macos do
    sh "bin/with-ruby", "--portable", "system", "true"
    MacOSCheck.call
  end
end
