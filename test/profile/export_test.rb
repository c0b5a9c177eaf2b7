# frozen_string_literal: true

require "pathname"
require "stringio"
require "tempfile"
require "test_helper"
require "support/profiles"

class ExportTest < ProfilerTest
  include Profiles

  def profile = @profile ||= shop_profile
  def path(name) = File.join(dir, name)
  def exported(name, **options) = File.binread(profile.export(path(name), **options))

  def test_the_extension_chooses_the_format_and_an_unknown_one_means_pprof
    assert_match(/\A820 ms = /, exported("a.TXT"))
    assert_match(/^Mailer#run;\(waiting for GVL\) 140$/, exported("a.folded"))
    assert_match(/\A\{"\$schema"/, exported("a.speedscope.json"))
    ["a.pb.gz", "a.json", "a", "\xff.out"].each { |name| assert_equal profile.to_pprof, exported(name) }
  end

  def test_a_format_overrides_the_extension
    assert_equal profile.to_pprof, exported("a.txt", format: :pprof)
    assert_equal exported("a.folded"), exported("b", format: "folded")
    assert_match(/:pprof or .*, not :svg/, assert_raises(ArgumentError) { exported("c", format: :svg) }.message)
    refute_path_exists path("c")
  end

  def test_a_pathname_is_a_path_and_a_file_is_an_io
    profile.export(Pathname(path("a.pb.gz")))
    File.open(path("b.pb.gz"), "w:UTF-16LE") { |file| refute_predicate profile.export(file), :closed? }

    assert_equal([profile.to_pprof] * 2, %w[a.pb.gz b.pb.gz].map { File.binread(path(_1)) })
    assert_equal profile.to_pprof, profile.export(StringIO.new).string
    Tempfile.open(["a", ".folded"], dir) { |file| assert_equal exported("c.folded"), profile.export(file).open.read }
  end

  def test_an_unwritable_path_raises_and_the_profile_can_go_elsewhere
    error = assert_raises(Errno::ENOENT) { profile.export(path("missing/a.pb.gz")) }

    assert_includes error.message, path("missing/a.pb.gz")
    assert_raises(Errno::EISDIR) { profile.export(dir) }
    assert_raises(Errno::ENOSPC) { profile.export("/dev/full") }
    assert_raises(ArgumentError) { profile.export(nil) }
    assert_equal 820 * MS, Pprof.new(exported("a.pb.gz")).total(:wall)
  end

  def test_a_write_that_fails_half_way_leaves_the_old_file_and_nothing_else
    profile.export(path("in.pb.gz"))
    File.write(path("a.folded"), "old")
    assert_ruby(<<~RUBY)
      trap("XFSZ", "IGNORE")
      profile = Profiler.load("in.pb.gz")
      Process.setrlimit(:FSIZE, 100)
      begin
        profile.export("a.folded")
        exit 1
      rescue Errno::EFBIG
        exit 0
      end
    RUBY

    assert_equal "old", File.read(path("a.folded"))
    assert_equal %w[a.folded in.pb.gz script.rb], Dir.children(dir).sort
  end

  def test_a_link_and_a_mode_survive
    File.write(path("real"), "", perm: 0o600)
    File.symlink("real", path("link"))

    assert_equal profile.to_pprof, exported("link")
    assert_equal ["real", 0o600], [File.readlink(path("link")), File.stat(path("real")).mode & 0o777]
  end

  def test_a_pipe_is_written_to_and_not_replaced
    File.mkfifo(path("pipe"))
    reader = Thread.new { File.binread(path("pipe")) }
    profile.export(path("pipe"))

    assert_equal profile.to_pprof, reader.value
    assert File.pipe?(path("pipe"))
  end

  def test_the_longest_name_that_a_file_can_have
    assert_equal profile.to_pprof, exported("a" * 255)
  end

  def test_a_signal_handler_can_export
    profile.export(path("in.pb.gz"))
    assert_ruby(<<~RUBY)
      profile = Profiler.load("in.pb.gz")
      done = Queue.new
      trap("USR1") { done << %w[a.pb.gz a.txt a.folded a.html a.speedscope.json].each { profile.export(_1) } }
      Process.kill(:USR1, Process.pid)
      done.pop
    RUBY

    assert_equal profile.to_pprof, File.binread(path("a.pb.gz"))
    assert_equal exported("b.speedscope.json"), File.binread(path("a.speedscope.json"))
  end
end
