# frozen_string_literal: true

require "test_helper"

# The gem shares two namespaces with its host: Ruby's constants and the process's C symbols.
class NamesTest < ProfilerTest
  def test_the_extension_exports_only_its_entry_point
    library = $LOADED_FEATURES.grep(%r{/profiler/profiler\.so\z}).fetch(0)
    symbols = run_command("nm", "--dynamic", "--defined-only", library).out.lines.map { |line| line.split.last }

    assert_equal ["Init_profiler"], symbols - %w[ruby_abi_version _init _fini _edata _end __bss_start]
  end

  def test_a_foreign_profiler_constant_is_named_and_left_alone
    ["class Profiler; end", "module Profiler; end", "Profiler = Object"].each do |definition|
      result = run_app(<<~RUBY)
        #{definition}
        begin
          require "profiler"
        rescue LoadError => e
          puts e.message, Profiler.respond_to?(:start), Profiler.const_defined?(:VERSION, false)
        end
      RUBY

      assert_match(/needs the constant Profiler, which app\.rb:1 has already defined.*\nfalse\nfalse\n/, result.out)
    end
  end

  # A stand-in for the extension fails as the loader does in a deploy image that lacks the library.
  def test_a_missing_protobuf_c_names_its_package
    FileUtils.mkdir_p("#{dir}/slim/profiler")
    File.write("#{dir}/slim/profiler/profiler.rb", 'raise LoadError, "libprotobuf-c.so.1: cannot open shared object"')
    result = run_app('$LOAD_PATH.unshift("slim"); require "profiler"')

    assert_match(/cannot open shared object.*The package is libprotobuf-c1/m, result.err)
  end

  def test_our_own_files_are_not_foreign
    result = run_app('require "profiler/version"; require "profiler"; p Profiler::Error')

    assert_equal "Profiler::Error\n", result.out, result.err
  end

  private

  # Without Bundler, which may have loaded some of the gem already.
  def run_app(code)
    File.write("#{dir}/app.rb", code)
    run_command(*RUBY, "app.rb", env: { "RUBYOPT" => nil })
  end
end
