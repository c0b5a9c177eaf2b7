# frozen_string_literal: true

require "test_helper"
require_relative "../support/installing"

# extconf.rb is told that this is a Mac. Whatever then goes wrong, the install succeeds and doctor has the fix.
class MacOSTest < ProfilerTest
  include Installing

  slow!

  MAC = 'RUBY_PLATFORM = "arm64-darwin24"'

  def test_without_protobuf_c
    assert_falls_back(/needs protobuf-c, but .* was not found.*Fix: Run `brew install protobuf-c`/,
                      env: homebrew("#error missing"))
  end

  def test_without_a_compiler
    assert_falls_back(/could not be configured.*Fix: Run `xcode-select --install`/,
                      env: { "PATH" => path_with("make") })
  end

  # This machine has none of macOS's headers.
  def test_when_a_source_does_not_compile
    assert_falls_back(/does not compile on this Mac .*libproc\.h.*Fix: Please report/, pretence: only("os/darwin/*.c"),
                                                                                       env: homebrew)
    log = File.read("#{dir}/build/mkmf.log")

    assert_includes log, "-I#{dir}/brew/opt/protobuf-c/include"
    assert_includes log, "-L#{dir}/brew/opt/protobuf-c/lib"
    refute_match(/static-libgcc|exclude-libs|elfutils|perf_event/, log)
  end

  def test_when_it_links_but_does_not_load
    assert_falls_back(/does not work on this Mac .*undefined symbol/, pretence: only("binding/init.c"))
  end

  # Linux's twin stands in for os/darwin.
  def test_when_all_goes_well
    install_extension("--with-cflags=-O0 -fPIC", pretence: "#{MAC}\n#{only("Sources.of(:portable)", literal: false)}")

    assert_match(/^ok  Recording.*^..  Ticks +a timer thread/m,
                 succeed(*installed_ruby, "#{ROOT}/exe/profiler", "doctor"))
  end

  def test_a_library_that_was_removed_later_does_not_stop_the_app
    FileUtils.mkdir_p("#{dir}/installed/profiler")
    File.write("#{dir}/installed/profiler/profiler.rb", 'raise LoadError, "Library not loaded: libprotobuf-c.1.dylib"')
    File.write("#{dir}/mac.rb", "$VERBOSE = nil; #{MAC}")

    assert_match(/Library not loaded.*Fix: Run `brew install protobuf-c`/m,
                 outside(*installed_ruby, "-r./mac", "#{ROOT}/exe/profiler", "doctor").out)
  end

  private

  def only(sources, literal: true)
    list = literal ? "Dir.glob(#{sources.dump}, base: Sources::ROOT)" : sources
    "require '#{ROOT}/ext/profiler/extconf/sources'; LIST = #{list}; def Sources.of(_build) = LIST"
  end

  def homebrew(header = "#include_next <protobuf-c/protobuf-c.h>")
    FileUtils.mkdir_p("#{dir}/brew/opt/protobuf-c/include/protobuf-c")
    File.write("#{dir}/brew/opt/protobuf-c/include/protobuf-c/protobuf-c.h", "#{header}\n")
    { "HOMEBREW_PREFIX" => "#{dir}/brew" }
  end

  def assert_falls_back(advice, pretence: "", env: {})
    assert_includes install_extension(pretence: "#{MAC}\n#{pretence}", env:), "installed without its extension"
    assert_equal ["profiler/profiler.rb"], Dir.glob("**/*.*", base: "#{dir}/installed")
    assert_match advice, outside(*installed_ruby, "#{ROOT}/exe/profiler", "doctor").out.gsub(/\s+/, " ")
  end
end
