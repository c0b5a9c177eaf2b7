# frozen_string_literal: true

require "test_helper"
require_relative "../support/command_line"

# Reports of heap snapshots, and of profiles with retainers.
class HoldersTest < ProfilerTest
  include CommandLine

  RETAINED = [%w[retained_objects count], %w[retained_space bytes]].freeze
  LIVE = [*TIME, %w[inuse_objects count], %w[inuse_space bytes]].freeze
  GEM = "/srv/gems/bus-1.0.0/lib/bus.rb:3"
  ARRAY, HASH, STRING = %w[Array Hash String].map { |name| "#{name}@<cfunc>" }
  ORDER = "Order@/app/order.rb:1"
  ROW = [ORDER, "Row@#{GEM}", STRING].freeze
  CACHE = ["CACHE@/app/cache.rb:2", HASH].freeze
  BUS = ["Bus::ALL@#{GEM}", "Fanout@#{GEM}", HASH, ARRAY, "Subscriber@#{GEM}"].freeze
  AUDIT = [*BUS, "Proc (audit.rb:3)@/app/audit.rb:3", ARRAY].freeze

  def test_a_snapshot_is_divided_among_its_holders
    file = save("heap.pb.gz", snapshot)
    rows = json_of("report", file)["holders"].map { |row| row.values_at("name", "total", "objects", "place") }

    assert_equal [["Bus::ALL > Fanout > Hash > Array > Subscriber > Proc (audit.rb:3) > Array > Order", 51_200, 500,
                   "/app/audit.rb:3"],
                  ["CACHE > Hash > Order", 20_480, 151, "/app/cache.rb:2"],
                  ["Bus::NAMES > Array > String", 9000, 90, "bus: bus.rb:3"]], rows
    assert_match(/^ +50.0 KiB +63.5% +500 +Bus::ALL > \.\.\. > Proc \(audit.rb:3\) > Array > Order +.*audit.rb:3$/,
                 text_of("report", file))
    assert_equal "String", json_of("report", file, "--by", "class")["labels"].first["name"]
  end

  def test_the_longest_pause_is_stated
    files = { 7 => 30, 8 => 120 }.map { |pid, pause| save("#{pid}.pb.gz", snapshot(pid:, pause_ns: pause * MS)) }

    assert_includes text_of("report", files.first), "stopped the process for 30.0 ms"
    assert_includes text_of("report", *files), "stopped each process for up to 120 ms"
  end

  def test_the_tree_shows_a_root_in_a_library
    assert_match(/ Bus::ALL .*\n.* Fanout /, text_of("report", save("heap.pb.gz", snapshot), "--tree"))
  end

  def test_app_keeps_the_paths_through_the_apps_code
    rows = json_of("report", save("heap.pb.gz", snapshot), "--app")["holders"]

    assert_equal([["/app/audit.rb", 3], ["/app/cache.rb", 2]], rows.map { |row| row.values_at("file", "line") })
  end

  def test_two_leaks_under_one_root_get_a_row_each
    mail = [*BUS, "Proc (mail.rb:9)@/app/mail.rb:9", STRING]
    heap = snapshot { |rows| rows.add(mail, [20, 30_000], class: "String") }
    rows = json_of("report", save("heap.pb.gz", heap))["holders"].to_h { [_1["place"], _1["total"]] }

    assert_equal [47_200, 30_000], rows.values_at("/app/audit.rb:3", "/app/mail.rb:9")
  end

  def test_a_diff_names_the_holder_that_grew
    grown = snapshot { |rows| rows.add([*CACHE, *ROW], [10, 5000], class: "String") }
    files = [save("before.pb.gz", snapshot), save("after.pb.gz", grown)]

    assert_equal([["CACHE > Hash > Order", 20_480, 25_480, 5000]],
                 json_of("diff", *files)["holders"].map { |row| row.values_at("name", "before", "after", "change") })
    assert_match(/by holder\n.*\n +-4.88 KiB .* CACHE > Hash > Order/, text_of("diff", *files.reverse))
  end

  def test_retainers_are_paired_with_the_apps_line_that_allocated
    closure = "Bus @all > Fanout @table > Hash > Array > Subscriber @block > Proc (audit.rb:3) > Array > Order"
    profile = build_profile(types: LIVE, default: "wall") do |rows|
      stack = ["Job#perform@/app/job.rb:3", "Row.load@#{GEM}"]
      { closure => 100, "#{closure} @row > Row @text > String" => 924, "$last > Order" => 300 }.each do |retainer, size|
        rows.add(stack, [0, 0, 0, 1, size], retainer:)
      end
    end
    file = save("live.pb.gz", profile)

    [[], %w[--type inuse_space]].each do |flags|
      assert_match "1.00 KiB  77.3%  allocated at /app/job.rb:3  held by Bus @all > ... > Proc (audit.rb:3) > " \
                   "Array > Order", text_of("report", file, *flags).split("\n\n")[1]
    end
    assert_equal([[closure, 1024, 3], ["$last > Order", 300, 3]],
                 json_of("report", file)["retainers"].map { |row| row.values_at("name", "total", "line") })
  end

  private

  def snapshot(**stats)
    build_profile(types: RETAINED, **stats) do |rows|
      { CACHE => [1, 480], [*CACHE, ORDER] => [50, 2000], [*CACHE, *ROW] => [100, 18_000],
        BUS => [100, 4000], AUDIT[0..-2] => [100, 8000], [*AUDIT, ORDER] => [100, 4000],
        [*AUDIT, *ROW] => [200, 35_200], ["Bus::NAMES@#{GEM}", ARRAY, STRING] => [90, 9000] }.each do |path, values|
        rows.add(path, values, class: path.last[/\w+/])
      end
      yield rows if block_given?
    end
  end
end
