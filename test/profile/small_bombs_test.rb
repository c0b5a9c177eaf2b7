# frozen_string_literal: true

require "json"
require "zlib"
require "test_helper"

# Small files that ask for far more than their size. Each is read in a process whose memory and CPU time are capped.
class SmallBombsTest < ProfilerTest
  MIB = 1 << 20
  PPROF = "\x0a\x04\x08\x01\x10\x02\x32\x00\x32\x03cpu\x32\x05count"

  # Gzip members can be joined, so a MiB is compressed only once.
  def bomb(first, unit, mebibytes, last = "")
    Zlib.gzip(first.b) + (Zlib.gzip(unit.b * (MIB / unit.bytesize)) * mebibytes) + Zlib.gzip(last.b)
  end

  def assert_refused(cause, *files)
    files.each_with_index { |bytes, index| File.binwrite(File.join(dir, "bomb#{index}"), bytes) }
    result = assert_ruby(<<~RUBY, rlimit_as: 1000 * MIB, rlimit_cpu: 30, deadline: 300)
      Dir["bomb*"].each do |path|
        puts Profiler.load(path).inspect
      rescue Profiler::FormatError => e
        puts e.message
        GC.start
      end
    RUBY

    assert_equal files.size, result.out.lines.grep(/#{cause}/).size, result.out
  end

  def test_text_and_marshal_data_are_sized_up_before_they_are_parsed
    assert_refused "unpacks to more than the limit", bomb("", "a;", 36, "a 1\n"), bomb("", "\n", 2),
                   bomb("", "a 1\n", 5), bomb('{"raw":[', "0,", 36, "0]}"), bomb('{"a":[', "[], ", 16, "0]}"),
                   bomb("\x04\x08[\x04\0\0\0\x01", "0", 16), bomb("\xFF\xFE", "a\0", 32)
  end

  def test_a_long_number_is_not_converted
    assert_refused "a number of over", bomb('{"a":', "9", 20, "}")
  end

  def test_a_call_graph_that_never_reaches_a_root
    slow!
    frames = { 1 => { name: "a", samples: 1, edges: { 1 => (1 << 32) - 1 } } }

    assert_refused "262,144 frames", JSON.generate(mode: "cpu", frames:)
  end

  def test_events_that_open_ever_deeper_stacks
    events = Array.new(30_000) { { type: "O", frame: 0, at: _1 } }
    file = { shared: { frames: [{ name: "a" }] }, profiles: [{ type: "evented", unit: "none", events: }] }

    assert_refused "268 million frames", JSON.generate(file)
  end

  def test_pprof_records_that_hold_next_to_nothing
    slow!
    comments = "\x6a\xfd\x7f#{"\x01" * 16_381}"
    events = "\xc2\x3e\xf6\x7f\x0a\xf8\x3f#{"\0" * 8184}\x12\xf8\x3f#{"\0" * 8184}"
    timeline = bomb("#{PPROF}\x32\x0cmicroseconds\xc0\x3e\x03", "\x12\xfc\x7f\x10\x01#{events}", 200)

    assert_refused "unpacks to more than the limit", bomb(PPROF, "\x32\x00", 200), bomb(PPROF, "\x12\x02\x10\x01", 200),
                   bomb(PPROF, comments, 200), timeline, bomb("#{PPROF}\x32\x80\x80\x80\x78", "a", 240)
  end
end
