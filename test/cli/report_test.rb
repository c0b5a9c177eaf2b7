# frozen_string_literal: true

require "test_helper"
require "support/command_line"

class ReportTest < ProfilerTest
  include CommandLine

  def setup = save("a", shop_profile)
  def report(*options) = json_of("report", "a", *options)
  def lines(*options) = text_of("report", "a", *options).lines(chomp: true)

  def test_it_opens_with_a_line_that_adds_up_then_the_jit_share_and_the_losses
    save("a", shop_profile(dropped: 2, truncated: 0))

    assert_equal ["820 ms = 210 CPU + 430 blocked + 140 GVL wait + 40 GC", "50.0% of CPU time in JIT code",
                  "Warning: samples charged to (dropped): 2", ""], lines.values_at(0, 2..4)
    assert_equal "250 ms = 210 CPU + 40 GC", lines("--type", "cpu").first
    assert_equal "6 samples", lines("--type", "samples").first
  end

  def test_the_first_line_tells_apart_the_blocked_time_that_waited_for_a_cpu
    save("a", build_profile do |rows|
      rows.time(["work", "(waiting for CPU)"], 300, state: "blocked")
      rows.time(["work", "IO#read@<cfunc>"], 100, state: "blocked")
    end)

    assert_equal "400 ms = 0 CPU + 400 blocked + 0 GVL wait + 0 GC (300 ms of the blocked time was waiting for CPU)",
                 lines.first
    assert_equal [300 * MS, "waiting"], [report["cpu_wait"], report["methods"].first["kind"]]
    assert_equal 0, report("--focus", "IO#read")["cpu_wait"]
  end

  def test_a_note_is_one_plain_line_and_survives_a_merge
    save("a", shop_profile(note: "sampled every 4 ms"))
    save("b", shop_profile)

    assert_includes lines("b"), "sampled every 4 ms"
    assert_equal ["sampled every 4 ms", []], report.values_at("note", "warnings")
  end

  def test_it_says_when_gvl_waits_could_not_be_seen
    { "3.1.2" => 1, "3.10.0" => 0 }.each do |ruby, count|
      save("a", shop_profile(ruby:))

      assert_equal count, lines.grep(/count as blocked/).size
    end
  end

  def test_the_line_adds_up_whatever_the_rounding
    random = Random.new(3)
    60.times do
      size = 10**random.rand(-3..6)
      save("a", build_profile do |rows|
        %w[running blocked gvl_wait gc].each { |state| rows.time(%w[a], random.rand * size, state:) }
      end)
      total, *parts = lines.first.scan(/[\d.]+/).map(&:to_r)

      assert_equal total, parts.sum
    end
  end

  def test_recursion_counts_once_and_a_jit_mark_is_its_method
    methods = times(report["methods"], "self", "total")

    assert_equal "IO#read", methods.keys.first
    assert_equal [[165, 210], [0, 640], nil], methods.values_at("Cart#total", "<main>", "Cart#total [yjit]")
    assert_includes lines.map { _1.squeeze(" ") }, " 0 0.0% 640 ms 78.0% Rack::Head#call rack: rack/head.rb:1"
  end

  def test_by_gem_file_and_line
    assert_equal({ "(app)" => [780, 780], "(garbage collection)" => [40, 40], "rack" => [0, 640] },
                 times(report("--by", "gem")["gems"], "self", "total"))
    assert_equal 430, times(report("--by", "file")["files"], "self")["/app/user.rb"]
    assert_equal ["User.find", 3, 430 * MS], report("--by", "line")["lines"].first.values_at("name", "line", "self")
  end

  def test_by_label_and_thread
    assert_equal({ "users#show" => [430, 430], "(none)" => [225, 0], "carts#show" => [165, 0] },
                 times(report("--by", "endpoint")["labels"], "total", "blocked"))
    assert_equal({ "main (421)" => 680, "mailer (634)" => 140 }, times(report("--by", "thread")["threads"], "total"))
    assert_fails 1, /no sample has the label tenant; there are: endpoint, /, "report", "a", "--by", "tenant"
  end

  def test_callers_and_callees
    found = report("--method", "Cart#total")

    assert_equal({ "Rack::Head#call" => 210, "Array#each" => 45 }, times(found["callers"], "total"))
    assert_equal({ "Array#each" => 45, "Cart#<=>" => 45 }, times(found["callees"], "total"))
    assert_includes lines("--method", "^Cart"), "Method (the heaviest of 2 that match)"
    assert_fails 1, /no method matches Nope\[/, "report", "a", "--method", "Nope["
  end

  def test_source_lines_take_in_the_blocks_of_a_method
    File.write(File.join(dir, "work.rb"), "def work\r\n  list.each do\r\n    spin # \xff\r\n  end\r\nend\r\n")
    save("a", build_profile do |rows|
      rows.time(["Object#work@work.rb:2", "Array#each@<cfunc>", "block in Object#work@work.rb:3"], 20)
      rows.time(["Object#work@work.rb:2", "block in Object#work@work.rb:3", "Kernel#rand@<cfunc>"], 10)
      rows.time(["Object#work@work.rb:2", "Object#list@work.rb:9"], 10)
    end)
    rows = report("--source", "Object#work")["source"].map { _1.values_at("line", "self", "total", "source") }

    assert_equal [[1, nil, nil, "def work"], [2, 0, 40 * MS, "  list.each do"],
                  [3, 30 * MS, 30 * MS, "    spin # \uFFFD"]], rows.first(3)
    File.delete(File.join(dir, "work.rb"))

    assert_includes lines("--source", "Object#work"), "Object#work in work.rb (the source is not at hand)"
  end

  def test_interpreted_methods_and_gvl_holders
    assert_equal({ "Cart#<=>" => [45, 0] },
                 times(report("--interpreted")["interpreted"], "interpreted", "compiled"))
    assert_equal [{ "name" => "main", "endpoint" => "carts#show", "total" => 140 * MS }], report("--gvl")["gvl_holders"]
  end

  def test_a_light_method_that_the_jit_entered_is_not_called_interpreted
    save("a", build_profile do |rows|
      rows.time(["hot@a.rb", "hot [yjit]@a.rb"], 900)
      rows.time(["entered@a.rb"], 10)
      rows.time(["cold@a.rb:3"], 10)
      rows.time(["left@a.rb"], 80)
    end)

    assert_equal({ "left" => 80, "cold" => 10 }, times(report("--interpreted")["interpreted"], "interpreted"))
  end

  def test_gvl_holders_add_up_by_endpoint
    save("a", build_profile do |rows|
      [["one", "a#b", 30], ["two", "a#b", 30], ["two", "c#d", 40], ["two", nil, 5]].each do |holder, endpoint, time|
        rows.time(%w[work], time, state: "gvl_wait", gvl_holder: holder, gvl_holder_endpoint: endpoint)
      end
    end)

    assert_equal [["a#b", 60], ["c#d", 40], ["(none)", 5]], times(report("--gvl")["gvl_holder_endpoints"], "total").to_a
    refute_includes report("--gvl", "--label", "gvl_holder_endpoint="), "gvl_holder_endpoints"
  end

  def test_source_shows_the_time_that_jit_code_left_with_no_line
    save("a", build_profile do |rows|
      rows.time(["work@a.rb:2"], 10)
      rows.time(["work@a.rb", "work [yjit]@a.rb"], 90)
    end)

    assert_equal({ 2 => 10 * MS, 0 => 90 * MS }, report("--source", "work")["source"].to_h { [_1["line"], _1["self"]] })
    assert_match(/90.0% +\(in JIT code, which keeps no line\)\z/, lines("--source", "work").last)
  end

  def test_source_drops_no_time_without_a_jit_either
    save("a", build_profile do |rows|
      rows.time(["work@a.rb:2"], 10)
      rows.time(["work@a.rb", "(off CPU)"], 300, state: "blocked")
    end)

    assert_equal([[2, 10], [0, 300]], report("--source", "work")["source"].map { [_1["line"], _1["total"] / MS] })
  end

  def test_a_thread_that_was_named_late_is_one_row
    save("a", build_profile do |rows|
      ["mailer", "thread 7"].each { |thread_name| rows.time(%w[a], 5, thread_name:, thread_id: "7") }
    end)

    assert_equal({ "mailer (7)" => 10 }, times(report("--by", "thread")["threads"], "total"))
  end

  def test_another_tools_unit_of_time_is_written_as_ours_is
    save("a", build_profile(types: [%w[delay microseconds]]) { _1.add(%w[a], [1_250_000]) })

    assert_equal "1250 ms of delay", lines.first
  end

  def test_amounts_threads_and_paths_are_written_briefly
    save("a", build_profile do |rows|
      rows.time(["work@#{dir}/app/a.rb:2"], 99.999, thread_name: "thread 7", thread_id: "7")
      rows.time(["require@<internal:/usr/lib/ruby/3.4.0/rubygems/require.rb>:5"], 9.999)
    end)

    assert_match(/ 100 ms .*  thread 7\n +10.0 ms /, text_of("report", "a", "--by", "thread"))
    assert_match(%r{  app/a.rb\n}, text_of("report", "a", "--by", "file"))
    assert_match(%r{  rubygems/require.rb:1\z}, lines.last)
  end

  def test_filters
    { %w[--label endpoint=users#show] => 430, %w[-l endpoint=users#show -l endpoint=carts#show] => 595,
      %w[-l endpoint=users#show -l state=running] => 0, %w[--thread mail] => 140, %w[--thread 421] => 680,
      %w[--focus Cart#<=>] => 45, %w[--focus user\.rb|Mailer] => 570, %w[--ignore Rack::] => 180,
      %w[--focus Cart --ignore Array#each] => 165 }.each do |options, total|
      assert_equal total * MS, report(*options)["total"], options.inspect
    end
    assert_includes lines("--thread", "mail"), "Filtered from 820 ms"
  end

  def test_folding_frames_away_keeps_the_total
    assert_equal({ "User.find" => 430, "Cart#total" => 165, "Mailer#run" => 140, "Cart#<=>" => 45, "(marking)" => 40 },
                 times(report("--app")["methods"], "self").reject { |_name, time| time.zero? })
    assert_equal 210, times(report("--hide", "Cart|Array")["methods"], "self")["Rack::Head#call"]
    assert_equal({ "(other code)" => 820 }, times(report("--hide", ".")["methods"], "self"))
  end

  def test_native_frames_total_by_library_and_fold_away
    save("a", build_profile do |rows|
      rows.time(["Zlib.deflate@<cfunc>", "deflate@@/lib/libz.so.1", "memcpy@@/lib/libc.so.6"], 10)
      rows.time(["Zlib.deflate@<cfunc>", "deflate@@/lib/libz.so.1"], 30)
      rows.time(["IO#read@<cfunc>", "read@@/lib/libc.so.6", "vfs_read@@[kernel]"], 5)
    end)

    assert_equal({ "libz.so.1" => [30, 40], "libc.so.6" => [10, 15], "[kernel]" => [5, 5], "(Ruby)" => [0, 45] },
                 times(report("--by", "library")["libraries"], "self", "total"))
    assert_equal({ "Zlib.deflate" => 40, "IO#read" => 5 }, times(report("--no-native")["methods"], "self"))
  end

  def test_memory
    sizes = { rss_start: 100 << 20, rss_end: 300 << 20, heap_start: 40 << 20, heap_end: 41 << 20 }
    save("a", build_profile(types: [%w[wall nanoseconds], %w[alloc_space bytes]], default: "wall", **sizes) do |rows|
      rows.add(%w[work], [MS, 0])
      rows.add(["fill@a.rb:7"], [0, 3 << 20], class: "String")
    end)

    assert_includes lines, "RSS 100 MiB -> 300 MiB (+200 MiB), Ruby heap 40.0 MiB -> 41.0 MiB (+1.00 MiB)"
    assert_match(/3.00 MiB 100.0%  fill  a.rb:7/, lines.last)
    assert_equal "3.00 MiB allocated", lines("--by", "class").first
    assert_equal [{ "name" => "String", "total" => 3 << 20 }], report("--by", "class")["labels"]
    assert_fails 1, /no sample type cpu; there are: wall, alloc_space/, "report", "a", "--type", "cpu"
  end

  def test_a_chain_of_middleware_does_not_fill_the_table
    chain = Array.new(40) { |n| "M#{n}#call@/gems/rails-7.2.0/m.rb:1" }
    save("a", build_profile { |rows| %w[first second].each { rows.time([*chain, _1, "Kernel#loop@<cfunc>"], 5) } })

    assert_equal 1, lines.grep(/M\d+#call/).size
    assert_equal 40, lines("--sort", "total", "--limit", "0").grep(/M\d+#call/).size
    assert_equal "  ... and 41 more (--limit)", lines("--sort", "total", "-n", "2").last
  end

  def test_a_name_cannot_drive_the_terminal
    frame = "a\e]0;x\a\n\u202Eb@\e[1m.rb:1"
    save("a", build_profile(warning: "\e[2J") { _1.time([frame], 1, endpoint: "\e[5m\u009B") })

    [[], %w[--by endpoint], %w[--method a --source a]].each do |options|
      refute_match(/[\e\a\u009B\u202E]/, lines(*options).join)
    end
    assert_includes lines.join, 'a\e]0;x\a\n\u202Eb'
  end

  def test_a_profile_with_no_samples
    save("a", build_profile)

    assert_equal ["0 of wall time", "", "Methods by self time", "  (nothing)"], lines.values_at(0, 2..4)
  end
end
