# frozen_string_literal: true

require_relative "helper"
require "profiler/middleware"

class FilesTest < IntegrationTest
  def test_any_endpoint_survives_the_trip_through_a_name
    random = Random.new(4)
    pieces = ["a", "F", "2", "-", ".", "_", "/", "#", ":", " ", "é", "\n", "\0", "-12ms-", "😀"]
    500.times do
      endpoint = Array.new(random.rand(12)) { pieces.sample(random:) }.join
      name = name_for(endpoint)
      parsed = internal(:ProfileName).parse(name)

      assert_match(/\A[\w.-]+\z/, name)
      assert_equal [endpoint, 0.182], [parsed.endpoint, parsed.duration]
      assert_equal Time.utc(2026, 3, 1, 10, 15, 0.25), parsed.time
    end
  end

  def test_other_names_do_not_parse
    good = name_for("users#show")

    assert_equal "20260301T101500.250Z-users.show-182ms-0123456789abcdef.pb.gz", good
    ["../#{good}", "#{good}\n", good.sub("202603", "202613"), "\xFF", "app.pb.gz"].each do |name|
      assert_nil internal(:ProfileName).parse(name), name.inspect
    end
  end

  def test_made_up_endpoints_are_bounded
    endpoints = Profiler::Middleware.const_get(:Endpoints).new
    names = Array.new(6000) { |index| endpoints.action("pages", "page#{index}")[:endpoint] }

    assert_equal [5001, "pages#page0", "(other)"], [names.uniq.size, names.first, names.last]
  end

  def test_a_folder_keeps_its_count_and_leaves_other_files_alone
    write("notes.txt", "")
    write("0.log", "")

    assert_equal %w[3.log 4.log notes.txt], fill(1..4, max_files: 2)
  end

  def test_a_folder_is_made_again_when_it_has_been_deleted
    folder = internal(:BoundedDirectory).new(path("a/b"), pattern: /log/, max_files: 1)
    2.times do |index|
      assert_path_exists folder.add("#{index}.log") { |file| File.write(file, "") }
      FileUtils.remove_entry(path("a"))
    end
  end

  def test_a_folder_is_pruned_while_writes_fail
    5.times { |number| write("#{number}.log", "") }
    assert_raises(Errno::ENOSPC) { bounded(max_files: 2).add("5.log") { raise Errno::ENOSPC } }

    assert_equal %w[3.log 4.log], Dir.children(dir).sort
  end

  def test_only_our_own_abandoned_temporary_files_are_deleted
    ours = %w[.profiler-0123456789abcdef.tmp .7.log.tmp]
    others = %w[.notes.tmp .profiler-settings.tmp]
    (ours + others).each { |name| File.utime(0, 0, write(name, "")) }
    in_use = %w[.profiler-fedcba9876543210.tmp .8.log.tmp].each { |name| write(name, "") }

    assert_equal [*others, *in_use, "1.log"].sort, fill(1..1, max_files: 5)
  end

  def test_a_write_that_fails_midway_leaves_no_part_and_spares_the_rest
    result = assert_ruby(<<~RUBY)
      require "profiler/files/bounded_directory"
      tables = Profiler.const_get(:Tables).of(Profiler.run { sleep 0.01 })
      trap("XFSZ", "IGNORE")
      Process.setrlimit(:FSIZE, 5000)
      folder = Profiler.const_get(:BoundedDirectory).new("profiles", pattern: /gz/)
      folder.add_all([["a.pb.gz", tables, [Random.bytes(9000).dump]], ["b.pb.gz", tables, []]]) rescue print $!.class
    RUBY

    assert_equal ["Errno::EFBIG", ["b.pb.gz"]], [result.out, Dir.children(path("profiles"))]
    assert_operator Pprof.read(profiles.first).total(:wall), :>, 9 * MS
  end

  private

  def name_for(endpoint)
    time = Time.new(2026, 3, 1, 12, 15, 0.25, "+02:00")
    internal(:ProfileName).new(time:, endpoint:, duration: 0.1824, id: "0123456789abcdef").to_s
  end

  def bounded(**limits) = internal(:BoundedDirectory).new(dir, pattern: /\A\d\.log\z/, **limits)

  def fill(numbers, **limits)
    folder = bounded(**limits)
    numbers.each { |number| folder.add("#{number}.log") { |file| File.write(file, "x" * 10) } }
    Dir.children(dir).sort
  end
end
