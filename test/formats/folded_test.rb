# frozen_string_literal: true

require "stringio"
require "test_helper"
require "support/profiles"

class FoldedTest < ProfilerTest
  include Profiles

  CLEAN = "#<Class:Foo>#é;block in b 3\nmain;a 12\n"

  def folded(profile) = profile.export(StringIO.new(+""), format: :folded).string
  def read(text) = Profiler.load(StringIO.new(text.b))

  def test_counts_are_intervals_so_a_long_wait_has_its_width
    profile = build_profile do |rows|
      rows.time(%w[main wait], 430, state: "blocked")
      rows.time(["main", "work@a.rb:1"], 1.4)
      rows.time(["main", "work@a.rb:2"], 1.4, thread_name: "other")
      rows.time(%w[main brief], 0.1)
    end

    assert_equal "main;brief 1\nmain;wait 430\nmain;work 3\n", folded(profile)
  end

  def test_a_name_cannot_break_a_line_or_add_a_frame
    assert_equal "a:b c d 1\n", folded(build_profile { _1.time(["a;b\nc\u2028d"], 1) })
  end

  def test_files_as_people_save_them
    [CLEAN, CLEAN.chomp, CLEAN.gsub("\n", "\r\n"), CLEAN.tr("\n", "\r"), "\uFEFF#{CLEAN}", "\n#{CLEAN}\n\n \n",
     "\uFEFF#{CLEAN}".encode("UTF-16LE"), "\uFEFF#{CLEAN}".encode("UTF-16BE"), CLEAN.encode("UTF-16LE"),
     CLEAN.gsub("\n", " \t\n"), CLEAN.gsub(/ (?=\d)/, "\t"), CLEAN.gsub(/ (?=\d)/, "   "), CLEAN.gsub(/^/, "  "),
     "# taken on day 5\n#{CLEAN}", CLEAN.sub("12", "12.0"), CLEAN.sub("12", "5\nmain;a 7"), "#{CLEAN}\x1a",
     CLEAN.encode("Windows-1252"), CLEAN.lines.map { "\uFEFF#{_1}" }.join, Zlib.gzip(CLEAN)].each do |text|
      assert_equal CLEAN, folded(read(text)), text.inspect
    end
  end

  def test_a_bad_line_is_named_rather_than_skipped
    ["main;b", "main;b -3", "12", "main;b #{"9" * 30}"].each do |line|
      assert_includes assert_raises(Profiler::FormatError) { read("#{CLEAN}#{line}\n") }.message, "line 3"
    end
    assert_includes assert_raises(Profiler::FormatError) { read("\n\n") }.message, "no stacks"
    assert_includes assert_raises(Profiler::FormatError) { read("a #{"9" * 18}\n" * 10) }.message, "too large"
    assert_includes assert_raises(Profiler::FormatError) { read("#{"a;" * 262_144}a 1") }.message, "262,144"
  end

  def test_fractions_of_a_count_are_kept
    assert_equal "a 400\n", folded(read("a 0.4\n" * 1000))
    assert_equal "a 100\nb 1500\n", folded(read("a 100.4\nb 1.5e3\n"))
    small = read("a 0.4\nb 2\nc .001\n")

    assert_equal "a 400\nb 2000\nc 1\n", folded(small)
    assert_equal [%w[samples thousandths]], TABLES.of(small).columns
  end

  def test_two_counts_on_every_line_are_before_and_after
    profile = read("main;a 10 20\nmain;b 5 0\n")
    pprof = Pprof.new(profile.to_pprof)

    assert_equal "main;a 20\n", folded(profile)
    assert_equal [15, 20], [pprof.total(:before), pprof.total(:samples)]
    assert_includes profile.stats[:warning], "two counts"
  end

  def test_a_name_that_ends_in_a_number_is_kept_with_a_warning
    profile = read("main 3\nworker 10 20\n")

    assert_equal "main 3\nworker 10 20\n", folded(profile)
    assert_includes profile.stats[:warning], "line 2 ends in two numbers"
  end

  def test_frames_that_hold_their_file_and_line
    text = "block in a - app/a.rb:3;gems/rack-3.1.8/lib/rack.rb:-1 - call;sleep [c function] - (unknown);a - b 1"

    assert_equal([["block in a", "app/a.rb", 3], ["call", "gems/rack-3.1.8/lib/rack.rb", 0],
                  ["sleep [c function]", "(unknown)", 0], ["a - b", "", 0]],
                 Pprof.new(read(text).to_pprof).samples.first.frames.map { _1.to_a.first(3) })
  end

  def test_a_jit_mark_is_still_one_when_read_back
    assert_equal [false, true], Pprof.new(read("a;a [yjit] 1").to_pprof).samples.first.frames.map(&:inlined)
  end
end
