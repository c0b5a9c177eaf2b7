# frozen_string_literal: true

require_relative "page_test_case"

class PageMethodsTest < PageTestCase
  def test_the_table_sorts_and_follows_the_arrows
    open_page(Fixture.counts("b;a" => 5, "b;c" => 3, "b" => 1), "#view=methods")

    assert_equal [["a", %w[5 5]], ["c", %w[3 3]], ["b", %w[1 9]]], table.to_a

    orders = %w[total total name].map do |column|
      click "#methods th.#{column} button"
      table.keys.join
    end

    assert_equal %w[bac cab abc], orders

    press "ArrowDown", "ArrowDown"

    assert_equal "b", text("#panel h2")
  end

  def test_agrees_with_a_plain_count_of_random_recursive_stacks
    random = Random.new(7)
    stacks = Array.new(150) { [Array.new(random.rand(1..12)) { %w[a b c d G H].sample(random:) }, random.rand(1..6)] }
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      stacks.each do |names, count|
        frames = names.map { |name| make.frame(name, name < "a" ? "/gems/g-1.0/g.rb" : "app.rb", line: random.rand(3)) }
        make.row(frames, [count])
      end
    end, "#view=methods")

    assert_counts stacks
    click "#app"

    assert_counts(stacks.map { |names, count| [names - %w[G H], count] })
  end

  def test_shows_source_lines_with_their_time
    path = File.join(dir, "cart.rb")
    File.binwrite(path, "\uFEFFSECRET = 1\r\n#{"\r\n" * 8}  def total\r\n    cheap\r\n    dear # \xFF\r\n  end\r\n")
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      make.row([make.frame("Cart#total", path, line: 11, start_line: 10)], [2])
      make.row([make.frame("Cart#total", path, start_line: 10)], [4])
      make.row([make.frame("Cart#total", path, line: 12, start_line: 10), make.frame("dear", "gone.rb", line: 4)], [9])
    end)
    click_frame(0.5, 1)

    assert_equal [["", "", "10", "def total"], ["2", "2", "11", "  cheap"], ["0", "9", "12", "  dear # \uFFFD"],
                  ["", "", "13", "end"], ["4", "4", "", "(no line)"]], source_rows

    click "#panel >> text=dear >> nth=-1"

    assert_equal [["9", "9", "4", ""]], source_rows
  end

  def test_carries_only_the_source_of_sampled_methods
    files = { "app.rb" => "far = 1\n#{"\n" * 8}near = 1\n", "tool" => "#!/usr/bin/env ruby\n#{"\n" * 8}script = 1\n",
              "database.yml" => "password: 1\n" * 10 }
    files.each { |name, code| File.write(File.join(dir, name), code) }
    File.symlink("database.yml", File.join(dir, "link.rb"))
    File.mkfifo(File.join(dir, "pipe.rb"))
    profile = Fixture.build do |make|
      [*files.keys, "link.rb", "pipe.rb", "\0.rb"].each do |name|
        make.row([make.frame("m", "#{dir}/#{name}", line: 10, start_line: 9)], [1, 1])
      end
    end
    names = names_in(File.read(profile.export(File.join(dir, "page.html")), encoding: "UTF-8"))

    assert_equal ["near = 1", "script = 1"], names.scan(/\w+ = 1|password/)
  end

  def test_profiles_with_no_type_in_common_cannot_be_compared
    sides = [%w[wall nanoseconds], %w[alloc_space bytes]].map do |name, unit|
      Fixture.build({ "samples" => "count", name => unit }) { |make| make.row([make.app("a")], [1, 1]) }
    end
    error = assert_raises(Profiler::Error) { open_page(sides.last, base: sides.first) }

    assert_match(/different things: wall and alloc_space/, error.message)
  end

  def test_against_bare_counts_a_long_wait_counts_as_many_samples
    after = Fixture.build({ "samples" => "count", "wall" => "nanoseconds" }) do |make|
      make.row([make.c("sleep")], [1, 300 * Fixture::MS])
    end
    open_page(after, base: Fixture.counts("sleep" => 200))

    assert_equal "samples: 200 → 300", text("#total strong")
  end

  def test_a_diff_colours_growth_and_folds_jit_marks
    before = Fixture.counts("main;slower" => 20, "main;faster" => 60, "main;same" => 10, "main;gone" => 30)
    after = Fixture.build({ "cpu" => "nanoseconds", "samples" => "count" }) do |make|
      main = make.frame("main", "/releases/2/main.rb")
      make.row([main, make.app("slower"), make.mark("slower [yjit]")], [0, 60])
      make.row([main, make.app("faster")], [0, 30])
      make.row([main, make.app("same")], [0, 10])
    end
    open_page(after, base: before)

    assert_equal "samples: 120 → 100 (-20, -16.7%)", text("#total")
    assert_equal %w[main slower], column_at(0.5)
    assert_match(/Before 20 \(16.7%\) After 60 \(60.0%\) Change \+40 \(\+200.0%\)/, hover(0.5, 2))
    assert_equal([1, -1, 0], [0.5, 0.8, 0.99].map { |at| pixel(at, 2).then { |red, _green, blue| red <=> blue } })

    click "#before"

    assert_equal "gone", frame_at(0.6, 2)

    press "3"

    assert_equal({ "slower" => %w[+40 +40 20 60], "gone" => %w[-30 -30 30 0] }, table.slice("slower", "gone"))

    click "#shares"

    assert_equal %w[-20 -20 50 30], table["faster"]
  end

  private

  def assert_counts(stacks)
    sum = ->(&test) { stacks.sum { |names, count| test.call(names) ? count : 0 }.to_s }
    methods = stacks.flat_map(&:first).uniq
    expected = methods.to_h { |name| [name, [sum.call { _1.last == name }, sum.call { _1.include?(name) }]] }

    assert_equal expected, table.except("(other code)")

    select_method "a"
    calls = ->(*pair) { sum.call { |names| names.each_cons(2).include?(pair) } }

    assert_equal methods.to_h { |name| [name, calls.call(name, "a")] }, section("Callers")
    assert_equal methods.to_h { |name| [name, calls.call("a", name)] }, section("Callees")
  end
end
