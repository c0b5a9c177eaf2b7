# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class NativeTest < SamplerTest
  def test_c_frames_come_under_the_method_that_they_served
    need :native_stacks
    result = told(<<~RUBY)
      require "zlib"
      noise = Random.new(1).bytes(3_000_000)
      plain = Profiler::Recording.start
      tell profile: Profiler.run(native: true) { Zlib.deflate(noise); spin 0.03 }, plain: plain.stop
    RUBY
    found = result[:profile]
    deflate = found.samples.flat_map(&:frames).find { |frame| frame.name == "deflate" }

    assert_operator found.total(:cpu) { _1.names.join(";").match?(/Zlib.deflate;.*;deflate;/) }, :>,
                    0.7 * found.total(:cpu, under: "Zlib.deflate")
    assert_match(/libz/, deflate.mapping.file)
    assert_includes deflate.mapping.start...deflate.mapping.limit, deflate.address
    assert_empty found.names.grep(/\A(rb_)?vm_exec|vm_call_cfunc/)
    assert_empty(found.samples.reject { |sample| sample.frames.drop_while { !native?(_1) }.all? { native?(_1) } })
    assert_empty(result[:plain].samples.flat_map(&:frames).select { |frame| native?(frame) })
    assert_near found.duration_nanos, found.total(:wall)
  end

  def test_the_collectors_own_functions
    need_linux_build
    found = profile("4.times { GC.start }", "native: true", setup: "KEPT = Array.new(500_000) { Object.new }")
    marking = found.samples.select { |sample| sample.under?("(marking)") && native?(sample.frames.last) }

    assert_operator marking.sum { _1.amounts["cpu"] }, :>, found.total(:cpu, under: "(marking)") / 2
    assert_equal [["(garbage collection)", "(marking)"]], marking.map { _1.names.first(2) }.uniq
  end

  def test_static_functions_lines_and_build_ids_with_and_without_the_gvl
    need :native_lines
    library = plugin("debug", "-g", "-Wl,--build-id=0x0123456789abcdef")
    [true, false].each do |release_gvl|
      found = calling("call_plugin(#{library.dump}, #{release_gvl})")
      frame = hottest(found)

      assert_equal ["hot_spot", "plugin.c", 13], [frame.name, File.basename(frame.file), frame.line]
      assert_equal [library, "0123456789abcdef"], [frame.mapping.file, frame.mapping.build_id]
      assert_sampled 60 * MS, found.total(:cpu, under: "hot_spot") { _1.under?("Kernel#call_plugin") }
    end
  end

  def test_a_function_with_no_symbol_is_not_given_its_neighbours_name
    need_linux_build
    assert_match(/\Astripped\.so\+0x\h+\z/,
                 hottest(calling("call_plugin(#{plugin("stripped", "-s").dump}, false)")).name)
  end

  def test_a_separate_debug_file
    need :native_lines
    library = plugin("split", "-g")
    system("objcopy", "--only-keep-debug", library, "#{library}.debug", exception: true)
    system("objcopy", "--strip-all", "--add-gnu-debuglink=#{library}.debug", library, exception: true)

    assert_equal(["hot_spot", 13], hottest(calling("call_plugin(#{library.dump}, false)")).then { [_1.name, _1.line] })
  end

  def test_libraries_that_come_and_go_keep_their_own_demangled_names
    need :native_lines
    need :native_stacks
    names = { "_ZN4shop4Cart5totalEi" => "shop::Cart::total(int)",
              "_ZN4shop13Cart$LT$T$GT$5total17h0123456789abcdefE" => "shop::Cart<T>::total" }
    libraries = names.keys.each_with_index.map { |symbol, index| plugin("plugin#{index}", "-DNAME=#{symbol.dump}") }
    found = calling("#{libraries}.each { call_plugin(_1, false) }")

    names.each_value { |name| assert_sampled 60 * MS, found.total(:cpu, under: name) }
  end

  # Names are found without the GVL, where another thread can fork.
  def test_naming_loads_no_library
    need :native_lines
    need :native_stacks
    result = told(<<~RUBY)
      #{extension("host_calls")}
      def libraries = File.read("/proc/self/maps").scan(/\\blib\\S+\\.so/).uniq
      Profiler.start(native: true)
      call_plugin(#{plugin("cart", "-DNAME=#{"_ZN4shop5totalEi".dump}").dump}, false)
      before = libraries
      tell profile: Profiler.stop, loaded: libraries - before
    RUBY

    assert_includes result[:profile].names, "shop::total(int)"
    assert_empty result[:loaded]
  end

  def test_a_file_that_was_replaced_gives_no_names
    need :native_stacks
    library, other = %w[old new].map do |name|
      plugin(name, "-DNAME=#{name.dump}", "-Wl,--build-id=0x#{name.unpack1("H*")}00")
    end
    found = calling("call_plugin(#{library.dump}, false); File.rename(#{other.dump}, #{library.dump})")

    assert_match(/\Aold\.so\+0x/, hottest(found).name)
  end

  def test_no_deadlock_beside_dlopen_malloc_and_throw
    need_linux_build
    library = shared_library("thrower.cpp", File.join(dir, "thrower.so"), "-lstdc++")
    found = calling(<<~RUBY, "interval: 100")
      stop = now + 700_000_000
      Array.new(3) { |index| Thread.new { call_plugin(#{library.dump}, index > 0) while now < stop } }.each(&:join)
    RUBY

    assert_predicate found.total(:cpu) { |sample| native?(sample.frames.last) }, :positive?
  end

  def test_from_ruby_through_libc_into_the_kernel
    need :kernel_frames
    found = profile('stop = cpu_now + 200_000_000; File.read("/proc/self/smaps_rollup") while cpu_now < stop',
                    "native: :kernel")
    inside = found.samples.select { |sample| sample.under?(/smaps/) }
    hot = inside.max_by { |sample| sample.amounts["cpu"] }

    assert_operator inside.sum { _1.amounts["cpu"] }, :>, found.total(:cpu) / 3
    assert_equal %w[ruby libc.so.6 [kernel]], hot.frames.map { File.basename(_1.mapping.file) }.uniq
    assert_match(/IO.read;\w*read;.*vfs_read/, hot.names.join(";")) if feature?(:gvl_states)
    assert_near found.duration_nanos, found.total(:wall)
  end

  def test_kernel_frames_without_the_privilege
    need_linux_build
    skip "this kernel lets anyone sample it" if File.read("/proc/sys/kernel/perf_event_paranoid").to_i < 2
    error = told(<<~RUBY)[:error]
      Process::Sys.seteuid(65_534) if Process.uid.zero?
      error = (Profiler.start(native: :kernel) rescue $!.inspect)
      Process::Sys.seteuid(Process.uid)
      tell error:
    RUBY

    assert_match(/UnsupportedError.*kernel\.perf_event_paranoid/, error)
  end

  private

  def native?(frame) = frame.mapping && frame.mapping.file != "ruby"
  def plugin(name, *flags) = shared_library("plugin.c", File.join(dir, "#{name}.so"), *flags)
  def calling(body, options = nil) = profile(body, "native: true, #{options}", setup: extension("host_calls"))
  def hottest(found) = found.samples.max_by { |sample| sample.amounts["cpu"] }.frames.last
end
