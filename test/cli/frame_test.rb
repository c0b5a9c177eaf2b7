# frozen_string_literal: true

require "pty"
require "test_helper"
require "support/command_line"

class FrameTest < ProfilerTest
  include CommandLine

  def setup = save("a.pb.gz", shop_profile(pid: 1))
  def read(name) = Pprof.read(File.join(dir, name))

  def on_terminal(*arguments, env: {})
    output = +""
    PTY.spawn({ "TERM" => "xterm", "NO_COLOR" => nil, **env }, *RUBY, EXECUTABLE, *arguments,
              chdir: dir) do |io, _, pid|
      loop { yield output << io.readpartial(4096).force_encoding("UTF-8") }
    rescue Errno::EIO
      Process.wait(pid)
    end
    output
  end

  def test_help_and_version
    assert_equal "profiler #{Profiler::VERSION}\n", text_of("--version")
    %w[report diff convert merge].each do |name|
      assert_match(/^  #{name} /, text_of("--help"))
      assert_match(/\AUsage: profiler #{name} .*--label/m, text_of(name, "--help"))
      assert_equal text_of(name, "-h"), text_of("help", name)
    end
  end

  def test_a_wrong_command_line_exits_with_two
    assert_fails 2, /Usage: profiler/
    assert_fails 2, %r{unknown command \.\./x; the commands are }, "../x"
    assert_fails 2, /invalid option: --nope.*profiler report --help/m, "report", "--nope", "a.pb.gz"
    assert_fails 2, /name a profile/, "report"
    assert_fails 2, /KEY=VALUE/, "report", "a.pb.gz", "--label", "x"
    assert_fails 2, /--limit -1/, "report", "a.pb.gz", "--limit", "-1"
    assert_fails 2, /two profiles/, "diff", "a.pb.gz"
    assert_fails 2, /--out/, "merge", "a.pb.gz", "a.pb.gz"
    assert_fails 2, /one INPUT and one OUTPUT/, "convert", "a.pb.gz", "b.pb.gz", "c.pb.gz"
    assert_fails 2, /unknown format svg/, "convert", "a.pb.gz", "--format", "svg"
  end

  def test_a_bad_file_exits_with_one_and_one_line
    File.write(File.join(dir, "cut\e\xff"), shop_profile.to_pprof[0, 40])
    Dir.mkdir(File.join(dir, "empty"))

    assert_fails 1, /\Aprofiler: No such file or directory - missing\n\z/, "report", "missing"
    assert_fails 1, /\Aprofiler: cannot read cut\\e\uFFFD: it is truncated.*\n\z/, "report", "cut\e\xff"
    assert_fails 1, /no profiles \(\*.pb.gz\) in empty/, "report", "empty"
    assert_fails 1, %r{No such file or directory - no/b.txt}, "convert", "a.pb.gz", "no/b.txt"
  end

  def test_a_directory_is_read_as_one_without_its_other_files
    save("b [1].pb.gz", shop_profile(pid: 2))
    %w[notes.txt .hidden.pb.gz].each { |name| File.write(File.join(dir, name), "not a profile") }

    assert_equal({ "1" => 820, "2" => 820 }, times(json_of("report", ".", "--by", "pid")["labels"], "total"))
  end

  def test_merge_and_convert_filter_and_print_what_they_wrote
    save("b.pb.gz", shop_profile(pid: 2))

    assert_equal "out\n", text_of("merge", "a.pb.gz", "b.pb.gz", "-o", "out", "-l", "endpoint=users#show")
    assert_equal [860 * MS, 430 * MS], [read("out").total(:wall), read("out").total(:wall, pid: "2")]
    assert_equal "a.txt\n", text_of("convert", "a.pb.gz", "a.txt")
    assert_equal text_of("report", "a.pb.gz"), File.read(File.join(dir, "a.txt"))
    assert_equal "(garbage collection);(marking) 40\n",
                 text_of("convert", "a.pb.gz", "-f", "folded", "-t", "cpu", "--ignore", "Cart")
  end

  def test_pipes_in_and_out_in_an_ascii_locale
    save("b.pb.gz", build_profile { |rows| 20_000.times { |n| rows.time(["é#{n}"], 1) } })
    script = '"$@" convert b.pb.gz -f pprof | "$@" report - -n 0 --focus é | head -n 9'
    result = run_command("sh", "-c", script, "sh", *RUBY, EXECUTABLE, env: { "LC_ALL" => "C" })

    assert_match(/\A20.0 s = .*é0 /m, result.out)
    assert_empty result.err
  end

  def test_colour_only_on_a_terminal
    assert_includes on_terminal("report", "a.pb.gz") { nil }, "\e[1m820 ms"
    refute_includes on_terminal("report", "a.pb.gz", env: { "NO_COLOR" => "1" }) { nil }, "\e[1m"
    refute_includes text_of("report", "a.pb.gz"), "\e"
    assert_includes on_terminal("convert", "a.pb.gz", "-") { nil }, "not written to a terminal"
  end

  def test_long_work_shows_progress_on_a_terminal
    File.mkfifo(slow = File.join(dir, "slow"))
    fed = nil
    output = on_terminal("report", "a.pb.gz", "slow") do |so_far|
      fed ||= shop_profile.export(slow) if so_far.include?("Reading 1 of 2")
    end

    assert_match(/Reading 1 of 2.*\r\e\[K\e\[1m1640 ms/m, output)
  end
end
