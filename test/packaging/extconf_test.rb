# frozen_string_literal: true

require "test_helper"
require "fileutils"

# A library is made to look missing by a broken copy, in a prefix that is searched first.
class ExtconfTest < ProfilerTest
  parallelize_me!

  EXTCONF = File.expand_path("../../ext/profiler/extconf.rb", __dir__)

  def test_protobuf_c_is_missing
    error = failure("protobuf-c", "include/protobuf-c/protobuf-c.h" => "#error missing\n")

    assert_includes error, "profiler needs protobuf-c, but protobuf-c/protobuf-c.h was not found"
    assert_includes error, "apt install libprotobuf-c-dev"
    assert_includes error, "--with-protobuf-c-dir=PREFIX"
  end

  def test_protobuf_c_is_too_old
    header = "#define PROTOBUF_C_VERSION_NUMBER 1002001\nconst char *protobuf_c_version(void);\n"

    assert_includes failure("protobuf-c", "include/protobuf-c/protobuf-c.h" => header), "older than 1.3"
  end

  def test_zlib_cannot_be_linked
    error = failure("zlib", "include/zlib.h" => "int deflate(void) __asm__(\"not_in_libz\");\n")

    assert_includes error, "profiler needs zlib, but libz cannot be linked"
    assert_includes error, "apt install zlib1g-dev"
  end

  def test_libdw_is_optional
    result = configure("libdw", "include/elfutils/libdwfl.h" => "#error missing\n")

    assert_predicate result.status, :success?, result.err
    assert_includes result.out, "Building without libdw"
    refute_match(/HAVE_LIBDW|-ldw/, File.read("#{dir}/Makefile"))
    assert_compiles(Dir.glob("#{File.dirname(EXTCONF)}/**/*.c").select do |path|
      File.read(path).include?("HAVE_LIBDW")
    end)
  end

  def test_kernel_headers_are_optional
    result = configure("zlib", "include/linux/perf_event.h" => "#error missing\n")

    assert_predicate result.status, :success?, result.err
    assert_includes result.out, "Building without perf"
    assert_compiles(%w[perf.c kernel.c linux_ticks.c])
  end

  private

  def assert_compiles(sources)
    sources.each do |source|
      result = run_command("make", "#{File.basename(source, ".c")}.o")

      assert_predicate result.status, :success?, result.err
    end
  end

  def configure(library, files)
    files.each do |name, text|
      FileUtils.mkdir_p(File.dirname("#{dir}/prefix/#{name}"))
      File.write("#{dir}/prefix/#{name}", text)
    end
    run_command(RbConfig.ruby, EXTCONF, "--with-#{library}-dir=#{dir}/prefix", deadline: 120)
  end

  def failure(library, files)
    result = configure(library, files)

    refute_predicate result.status, :success?
    refute_path_exists "#{dir}/Makefile"
    result.err
  end
end
