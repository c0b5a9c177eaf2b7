# frozen_string_literal: true

require "stringio"
require "test_helper"
require "support/profiles"

class LoadTest < ProfilerTest
  include Profiles

  def load_bytes(bytes) = Profiler.load(StringIO.new(bytes))
  def refusal(bytes) = assert_raises(Profiler::FormatError) { load_bytes(bytes) }.message
  def varint(number) = number < 128 ? number.chr : ((number & 127) | 128).chr + varint(number >> 7)

  # A protobuf message from pairs of field number and Integer, String or message.
  def message_of(*pairs)
    pairs.each_slice(2).map do |field, value|
      next varint(field << 3) + varint(value) if value.is_a?(Integer)

      bytes = value.is_a?(Array) ? message_of(*value) : value.b
      varint((field << 3) | 2) + varint(bytes.bytesize) + bytes
    end.join.b
  end

  # One sample type, one function, and the location 7.
  def file_with(*pairs)
    message_of(6, "", 6, "hits", 6, "count", 6, "f", 1, [1, 1, 2, 2], 5, [1, 9, 2, 3], 4, [1, 7, 4, [1, 9]], *pairs)
  end

  def test_everything_comes_back
    stats = { samples: 1, rate: 998.5, tiny: 1e-9, mode: :wall, odd: :"a b", heap: true, native: false, delta: -3,
              warning: "say \"é\" \\ a=1\n\#{x}", ruby: "" }
    profile = build_profile(**stats) do |rows|
      rows.time(["a", "a [yjit]", "read@read.c:4@/lib/libc.so.6"], 2, events: [[-5, 9], [70, 0]], bytes: [0, "bytes"])
    end
    loaded = load_bytes(profile.to_pprof)

    assert_equal stats, loaded.stats
    assert_predicate loaded.stats, :frozen?
    assert_equal contents(profile), contents(loaded)
    assert_equal TABLES.of(profile).events, TABLES.of(loaded).events
    assert_equal Pprof.new(profile.to_pprof).comments, Pprof.new(loaded.to_pprof).comments
  end

  def test_gzipped_or_not_twice_in_members_or_padded
    packed = shop_profile.to_pprof
    plain = Zlib.gunzip(packed).b

    [plain, Zlib.gzip(packed), Zlib.gzip(plain[0, 50]) + Zlib.gzip(plain[50..]), packed + ("\0" * 9)].each do |bytes|
      assert_equal contents(shop_profile), contents(load_bytes(bytes))
    end
  end

  def test_profiles_that_go_wrote_and_that_pprof_merged
    File.write(File.join(dir, "main.go"), <<~GO)
      package main
      import ("os"; "runtime"; "runtime/pprof")
      var kept [][]byte
      func grow() { kept = append(kept, make([]byte, 1<<20)) }
      func main() {
        runtime.MemProfileRate = 1
        for i := 0; i < 5; i++ { grow() }
        runtime.GC()
        pprof.Lookup("heap").WriteTo(os.Stdout, 0)
      }
    GO
    heap = run_command("go", "run", "main.go", deadline: 180).out.b

    assert_operator Pprof.new(heap).total(:inuse_space, under: "main.grow"), :>=, 5 << 20
    %i[alloc_objects inuse_space].each do |type|
      assert_equal Pprof.new(heap).total(type, under: "main.grow"),
                   Pprof.new(load_bytes(heap).to_pprof).total(type, under: "main.grow")
    end

    [1, 2].each { |pid| shop_profile(pid:, mode: :wall).export(File.join(dir, "#{pid}.pb.gz")) }
    merged = load_bytes(run_command("go", "tool", "pprof", "-proto", "1.pb.gz", "2.pb.gz", deadline: 180).out.b)

    assert_equal({ profiles: 2, samples: 12, mode: :wall }, merged.stats)
    assert_equal 1640 * MS, Pprof.new(merged.to_pprof).total(:wall)
  end

  def test_what_the_format_allows_and_we_never_write
    file = file_with(2, [1, 7, 1, 8, 2, 5, 3, [1, 3]], 2, [2, 2], 2, [2, 1], 4, [1, 8, 2, 44, 3, 255],
                     77, "unknown", 6, "f", 6, "bad \xff", 13, 5)
    profile = load_bytes(file + "\xad\x05abcd".b)

    assert_equal "(unknown) 3\n0xff;f 5\n", profile.export(StringIO.new, format: :folded).string
    assert_includes Pprof.new(profile.to_pprof).comments, "bad \uFFFD"
  end

  def test_a_broken_reference_is_named
    {
      [2, [1, 8, 2, 1]] => "a location that it does not hold", [4, [1, 8, 4, [1, 3]]] => "a function that",
      [13, 99] => "a string that", [5, [1, 9]] => "zero or used twice", [4, []] => "zero or used twice",
      [2, [1, 7, 2, 1, 2, 1]] => "do not match its sample types", [9, 1, 9, 2] => "joined end to end",
      [2, 5] => "not a pprof profile", [6, "#profiler format=2", 13, 4] => "newer version",
      [6, "microseconds", 1000, 4, 2, [2, 1, 1000, [1, 2]]] => "timeline is damaged"
    }.each { |pairs, cause| assert_includes refusal(file_with(*pairs)), cause }
  end

  def test_every_truncation_is_refused
    packed = shop_profile.to_pprof
    plain = Zlib.gunzip(packed).b

    (2...packed.size).each { |size| assert_includes refusal(packed[0, size]), "truncated" }
    (0...plain.size).each { |size| assert_match(/\Acannot read the profile: it /, refusal(plain[0, size])) }
  end

  def test_foreign_files_are_named_for_what_they_are
    damaged = shop_profile.to_pprof.tap { |bytes| bytes.setbyte(-6, bytes.getbyte(-6) ^ 1) }

    { "" => "empty", damaged => "corrupt", "\x89PNG\r\n\x1a\n\0\0\0\rIHDR" => "not a pprof profile",
      Marshal.dump({ mode: :cpu }) => "not a stackprof dump", "<html>\n" => "line 1", '{"a":1}' => "not stackprof's",
      "heap profile: 1: 8 [1: 8] @ heap/1048576\n" => "legacy", [0, 3, 0, 10_000, 0].pack("Q<*") => "legacy",
      "goroutine profile: total 1\n1 @ 0x1\n" => "legacy", "\x28\xB5\x2F\xFD\0" => "zstd -d",
      '{"rperf_version":"1"}' => "rperf record", '{"nodes":[]}' => ".cpuprofile", '[{"ph":"X"}]' => "it is JSON",
      Zlib.gzip("\0" * 100) => "not a pprof profile" }.each { |bytes, cause| assert_includes refusal(bytes), cause }
  end

  def test_a_function_with_only_a_file_is_named_after_it
    file = file_with(6, "Garbage Collection", 5, [1, 10, 4, 4], 4, [1, 8, 4, [1, 10]], 2, [1, 8, 2, 5])

    assert_equal "Garbage Collection 5\n", load_bytes(file).export(StringIO.new, format: :folded).string
  end

  def test_a_folder_stands_for_its_pprof_files_or_else_for_those_of_other_tools
    listed = -> { Profiler.const_get(:Loader).expand([dir]).map { File.basename(_1) } }
    %w[stackprof-cpu-1.dump a.vernier.json.gz database.dump package.json].each { File.write(File.join(dir, _1), "") }

    assert_equal %w[a.vernier.json.gz stackprof-cpu-1.dump], listed.call
    File.write(File.join(dir, "b.pb.gz"), "")

    assert_equal %w[b.pb.gz], listed.call
  end

  def test_an_error_names_the_file
    File.write(path = File.join(dir, "a.pb.gz"), "")

    assert_equal "cannot read #{path}: it is empty", assert_raises(Profiler::Error) { Profiler.load(path) }.message
    assert_raises(Errno::ENOENT) { Profiler.load("#{path}.missing") }
    assert_raises(ArgumentError) { Profiler.load(nil) }
  end

  def test_the_limits
    File.open(path = File.join(dir, "huge"), "w") { |file| file.truncate((512 << 20) + 1) }

    assert_includes assert_raises(Profiler::FormatError) { Profiler.load(path) }.message, "limit of 512 MiB"
    assert_includes refusal(Zlib.gzip("\0" * (1 << 20)) * 4096), "inflates to more than the limit of 512 MiB"
    assert_includes refusal(file_with(2, [1, "\x07" * 262_145, 2, 1])), "limit of 262,144 frames"
    assert_includes refusal(file_with(2, [2, 1, *[3, [1, 3, 2, 3]] * 257])), "limit of 256 labels"
    assert_includes refusal(file_with(*[1, [1, 1]] * 256)), "limit of 256 sample types"
  end
end
