# frozen_string_literal: true

require "test_helper"
require "support/command_line"

# A row is one piece of code, and the same row in the next run.
class IdentityTest < ProfilerTest
  include CommandLine

  BLOCK = "block in <class:Order>"
  TOP = "<top (required)>"

  # Each entry is a name, a file, the line that it starts at, and its milliseconds. The sample is on the next line.
  def save_code(name, entries)
    save(name, build_profile do |rows|
      entries.each do |method, file, start, time, line|
        frame = rows.tables.add_frame(rows.tables.add_function(method, file, start), line || (start + 1), 0, false, 0)
        rows.tables.add_row(rows.tables.add_stack(0, [frame]), 0, [1, time * MS, time * MS])
      end
    end)
  end

  # Before, after, and where the row is.
  def changes(before, after, *options, table: "methods")
    save_code("before", before)
    save_code("after", after)
    json_of("diff", "before", "after", *options)[table].map do |row|
      [row["before"] / MS, row["after"] / MS, row["place"] || row["name"]]
    end.sort
  end

  def lines_of(table, *options) = json_of("report", "a", *options)[table].map { _1.values_at("line", "self") }
  def blocks(file, times) = times.map { |line, time| [BLOCK, file, line, time] }

  def test_blocks_are_rows_of_their_own_that_a_place_picks_out
    save_code("a", [*blocks("/app/order.rb", 2 => 10, 5 => 90, 52 => 1), [BLOCK, "/app/order.rb", 0, 7, 6]])

    assert_equal [[5, 97 * MS], [2, 10 * MS], [52, MS]], lines_of("methods")
    assert_equal [[3, 10 * MS]], lines_of("source", "--source", "order.rb:2")
    assert_equal 97 * MS, json_of("report", "a", "--focus", "order.rb:5")["total"]
  end

  def test_blocks_pair_across_releases_and_moved_lines
    { { 2 => 10, 5 => 120 } => [[90, 120, 5]], { 5 => 10, 8 => 120 } => [[90, 120, 8]],
      { 5 => 10, 19 => 120 } => [[90, 120, 19]], { 2 => 90, 5 => 10 } => [[10, 90, 2], [90, 10, 5]],
      { 2 => 400, 12 => 10, 15 => 90 } => [[0, 400, 2]], { 9 => 90 } => [[10, 0, 2]] }.each do |after, expected|
      found = changes(blocks("/srv/main/order.rb", 2 => 10, 5 => 90), blocks("/srv/branch/order.rb", after))

      assert_equal(expected, found.map { |was, now, place| [was, now, place[/\d+\z/].to_i] }, after.inspect)
    end
  end

  def test_a_block_that_only_one_run_sampled_shifts_no_other
    before = blocks("a_spec.rb", 2 => 1, 6 => 50, 10 => 200, 14 => 20)
    after = blocks("a_spec.rb", 6 => 50, 10 => 200, 14 => 20, 18 => 1)

    assert_equal [[0, 1, "a_spec.rb:18"], [1, 0, "a_spec.rb:2"]], changes(before, after)
  end

  def test_required_files_pair_across_gem_and_ruby_versions_and_release_folders
    sides = [%w[3.3.0 2.2.9 20250101120000],
             %w[3.4.0 3.1.10 20250102093000]].zip([1, 2]).map do |(ruby, rack, release), n|
      [[TOP, "/opt/lib/ruby/#{ruby}/set.rb", 0, 5 * n], [TOP, "/opt/#{ruby}/gems/rack-#{rack}/lib/rack.rb", 0, 20],
       [TOP, "/srv/releases/#{release}/a/util.rb", 0, 30], [TOP, "/srv/releases/#{release}/b/util.rb", 0, 40 * n]]
    end
    expected = [[5, 10, "set.rb"], [40, 80, "/srv/releases/20250102093000/b/util.rb"]]

    assert_equal expected, changes(*sides)
    assert_equal(expected.map { _1.first(2) }, changes(*sides, "--by", "file", table: "files").map { _1.first(2) })
  end

  def test_different_files_of_one_name_do_not_pair
    shared = %w[a b].map { |name| [TOP, "/app/lib/#{name}.rb", 0, 5] }

    assert_equal [[0, 9, "/app/posts/index.rb"], [9, 0, "/app/users/index.rb"]],
                 changes([*shared, [TOP, "/app/users/index.rb", 0, 9]], [*shared, [TOP, "/app/posts/index.rb", 0, 9]])
  end

  def test_two_scripts_pair_and_so_do_the_lines_of_a_method_that_moved
    before, after = { "old.rb" => 3, "new.rb" => 13 }.map do |file, line|
      [["<main>", file, 0, 1], ["block in <main>", file, line, 5], ["Cart#total", file, line + 4, line]]
    end

    assert_equal [[3, 13, "new.rb:17"]], changes(before, after)
    assert_equal [[3, 13, "new.rb:18"]], changes(before, after, "--by", "line", table: "lines")
  end

  def test_a_gems_template_pairs_though_its_path_is_in_its_name
    sides = { "4.9.9" => "_______", "4.10.0" => "________" }.map do |version, blanks|
      [["#<Class>#__gems_devise#{blanks}app_views_new_html_erb", "/gems/devise-#{version}/app/views/new.html.erb", 0,
        9]]
    end

    assert_empty changes(*sides)
  end

  def test_unnamed_threads_pair
    %w[7 8].each { |id| save(id, build_profile { _1.time(%w[a], 5, thread_name: "thread #{id}", thread_id: id) }) }

    assert_empty json_of("diff", "7", "8", "--by", "thread")["threads"]
  end

  def test_names_in_an_imported_file_lose_only_what_changes_between_runs
    changed = { "#<Class:0x00007fcd>#_app_views_a_html_erb___908_900" => "#<Class>#_app_views_a_html_erb",
                "block in _views_a_haml__12_34" => "block in _views_a_haml",
                "Tilt::CompiledTemplates#__tilt_920 [yjit]" => "Tilt::CompiledTemplates#__tilt [yjit]",
                "__tilt_8" => "__tilt", "#<#<Class:0x1f>:0x2e>.a" => "#<#<Class>>.a" }
    changed.merge(%w[libz.so:0x1f0 Api#v__1_2 _step_1_2].to_h { [_1, _1] }).each do |name, stable|
      File.write(File.join(dir, "a"), "#{name} 1\n")

      assert_equal "#{stable} 1\n", text_of("convert", "a", "-f", "folded")
    end
  end
end
