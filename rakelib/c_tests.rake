# frozen_string_literal: true

require_relative "../ext/profiler/extconf/sources"

# Builds the C for one system under tmp/, and runs its tests. Those have no Ruby header on the include path, which
# keeps the lower layers free of Ruby.
class CBuild
  include Rake::DSL

  EXT = "ext/profiler"
  FLAGS = %W[-std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
             -fno-omit-frame-pointer -pthread -I#{EXT}].freeze
  GLIBC = %w[-DHAVE_ELF -DHAVE_LIBDW -DHAVE_LINUX_PERF_EVENT_H -DHAVE_LOCK_FREE_UNWINDER -static-libgcc].freeze
  LIBRARIES = %w[-lprotobuf-c -lz -ldl -lm].freeze
  WITHOUT_RUBY = %r{\A#{EXT}/(accounting|channel|core|native|os|pprof)/}
  RUBY_HEADERS = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { |folder| "-isystem#{folder}" }.freeze

  # This machine's headers of protobuf-c and zlib, apart from those of its C library and kernel.
  def self.library_headers
    FileUtils.mkdir_p("tmp/libraries")
    %w[protobuf-c zlib.h zconf.h].each do |name|
      FileUtils.ln_s("/usr/include/#{name}", "tmp/libraries") unless File.symlink?("tmp/libraries/#{name}")
    end
    "-isystemtmp/libraries"
  end

  def initialize(name, build, compiler, flags)
    @folder = "tmp/c/#{name}"
    @sources = Sources.of(build).map { |path| "#{EXT}/#{path}" }
    @compile = [*compiler, *FLAGS, *flags]
    @headers = FileList["#{EXT}/**/*.h", "test/c/*.h", __FILE__]
    FileUtils.mkdir_p(@folder)
  end

  def compile_all(*flags)
    objects(@sources.grep(WITHOUT_RUBY), *flags) + objects(@sources.grep_v(WITHOUT_RUBY), *flags, *RUBY_HEADERS)
  end

  def link(name, inputs, *flags) = make("#{@folder}/#{name}", inputs) { |path| [*inputs, "-o", path, *flags] }

  # Each of `runners` is a command to put before each program. Native names are tried at a fixed address too.
  def test(pattern = "*", libraries: LIBRARIES, runners: [[]])
    shared = objects(@sources.grep(WITHOUT_RUBY))
    tests = objects(FileList["test/c/#{pattern}_test.c"])
    abort "There are no C tests" if tests.empty?

    programs = tests.map { |object| link(object.pathmap("%n"), [object, *shared], "-rdynamic", *libraries) }
    programs += tests.grep(/native_test/).map { link("no_pie_test", [_1, *shared], "-no-pie", "-rdynamic", *libraries) }
    runners.product(programs) { |runner, program| sh "timeout", "300", *runner, program }
  end

  private

  def objects(sources, *flags)
    paths = sources.map do |source|
      define(source.pathmap("#{@folder}/%n.o"), [source, *@headers]) { |path| [*flags, "-c", source, "-o", path] }
    end
    paths.each_slice((paths.size / Etc.nprocessors) + 1).map { |some| Thread.new { some.each(&:invoke) } }.each(&:join)
    paths.map(&:name)
  end

  def make(path, inputs, &) = define(path, inputs, &).tap(&:invoke).name

  def define(path, inputs)
    Rake.application.lookup(path) || file(path => inputs) { sh(*@compile, *yield(path), verbose: false) }
  end
end

# GCC 12's leak checker takes a thread-local block that starts 16 bytes into a page for one with a header, as glibc once
# made them, and crashes on the range that it reads there.
ENV["ASAN_OPTIONS"] ||= "intercept_tls_get_addr=0"

namespace :test do
  compiler = ENV.fetch("CC", "cc")
  sanitize = ->(names) { ["-fsanitize=#{names}", "-fno-sanitize-recover=all"] }

  desc "Run the C tests under ASan and UBSan"
  task(:c) { CBuild.new("asan", :linux, compiler, CBuild::GLIBC + sanitize["address,undefined"]).test }

  desc "Run the C tests of shared state under TSan"
  task(:tsan) { CBuild.new("tsan", :linux, compiler, CBuild::GLIBC + sanitize["thread"]).test("threads") }

  desc "Run the C tests of os/ on the portable back end, under ASan and UBSan"
  task :portable do
    CBuild.new("portable", :portable, compiler, sanitize["address,undefined"]).test("{os,signals,threads,timer_thread}")
  end

  # musl gives a thread 128 KiB of stack. Debian's static libraries were built for glibc, whose checked memcpy takes
  # the plain one's arguments and one more.
  desc "Compile every source with musl and no kernel header, and run the C tests"
  task :musl do
    build = CBuild.new("musl", :linux, "musl-gcc", ["-DHAVE_ELF", CBuild.library_headers])
    build.compile_all("-Wframe-larger-than=32768")
    archives = %w[libprotobuf-c.a libz.a].map { |name| IO.popen([compiler, "-print-file-name=#{name}"], &:read).chomp }
    build.test(libraries: [*archives, "-Wl,-u,memcpy,--wrap=__memcpy_chk,--defsym=__wrap___memcpy_chk=memcpy"])
  end

  desc "Run the C tests on arm64 under qemu-user, those of os/ with pages of 16 and 64 KiB too"
  task :arm64 do
    prefix = IO.popen(%w[bin/with-ruby arm64 printenv PATH], &:read).split(":").fetch(0).delete_suffix("/bin")
    build = CBuild.new("arm64", :linux, "#{prefix}/tools/cc", CBuild::GLIBC)
    build.test(runners: [[emulate = "#{prefix}/bin/emulate"]])
    # With larger pages, qemu's default CPU faults in libc on a string of the loader's. This one has no SVE.
    build.test("{os,signals,native}", runners: %w[16384 65536].map { [emulate, "-cpu", "neoverse-n1", "-p", _1] })
  end
end
