# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class LoadingTest < SamplerTest
  def test_libdw_is_loaded_only_for_native_frames
    need :native_lines
    result = told(<<~RUBY)
      def loaded? = File.read("/proc/self/maps").match?(/libdw[-.]/)
      Profiler.run { spin 0.01 }
      plain = loaded?
      Profiler.run(native: true) { spin 0.01 }
      tell plain:, native: loaded?
    RUBY

    assert_equal({ plain: false, native: true }, result)
  end

  # A library of that name with none of the functions stands for one that is missing.
  def test_native_frames_have_exported_names_without_libdw
    need_linux_build
    stand_in = File.join(dir, "libdw.so.1")
    system("cc", "-shared", "-Wl,-soname,libdw.so.1", "-x", "c", File::NULL, "-o", stand_in, exception: true)
    result = told(<<~RUBY, env: { "LD_PRELOAD" => stand_in })
      require "zlib"
      text = Random.new(1).bytes(1_000_000).unpack1("H*")
      tell lines: Profiler.features[:native_lines], profile: Profiler.run(native: true) { 3.times { Zlib.deflate(text) } }
    RUBY

    refute result[:lines]
    assert_predicate result[:profile].total(:cpu, under: "deflate"), :positive? if feature?(:native_stacks)
  end
end
