# frozen_string_literal: true

require "test_helper"
require "support/command_line"

# What people type after `report` and `diff`.
class QueryTest < ProfilerTest
  include CommandLine

  def setup = save("a", shop_profile)
  def report(*options) = json_of("report", "a", *options)
  def total(*options) = report(*options)["total"] / MS

  def test_values_are_taken_in_any_letter_case
    { %w[--sort Total] => %w[--sort total], %w[--type CPU] => %w[--type cpu], %w[--by GEM] => %w[--by gem],
      %w[--by Endpoint] => %w[--by endpoint], %w[--by LABEL:State] => %w[--by state],
      %w[-l ENDPOINT=Users#Show] => %w[-l endpoint=users#show], %w[--focus cart#TOTAL] => %w[--focus Cart#total],
      %w[--method user.find] => %w[--method User.find], %w[--thread MAIL] => %w[--thread mail] }.each do |typed, exact|
      assert_equal report(*exact), report(*typed), typed.inspect
    end
    assert_equal "cpu", json_of("diff", "a", "a", "--type", "Cpu", "--sort", "SELF", "--by", "File")["type"]
    assert_fails 2, /self or total, not most/, "report", "a", "--sort", "most"
  end

  def test_an_exact_spelling_wins
    save("a", build_profile do |rows|
      { "a" => 1, "A" => 2, " a" => 4, "a*" => 8, "ab" => 16 }.each { |job, time| rows.time([job], time, job:) }
    end)

    assert_equal([1, 2, 4, 8, 27], ["a", "A", " a", "a*", "A*"].map { |job| total("-l", "job=#{job}") })
    assert_equal 2, total("--focus", "A")
  end

  def test_a_label_takes_stars_and_spaces
    { "endpoint = users#show " => 430, "endpoint=*#show" => 595, "endpoint=u*s#*w" => 430, "endpoint=*" => 595,
      "endpoint=" => 225, "endpoint=users" => 0, "endpoint=.*" => 0 }.each do |label, time|
      assert_equal time, total("--label", label), label
    end
  end

  def test_a_filter_that_matches_nothing_says_what_there_is
    { %w[-l stat=running] => /\Ano sample has the label stat; there are: endpoint, .*state/,
      %w[-l endpoint=home] => /\Ano sample has endpoint=home; there are: carts#show, users#show\z/,
      %w[--thread web] => /\Ano thread matches web; there are: mailer \(634\), main \(421\)\z/,
      %w[--focus Mialer] => /\Ano method or file matches Mialer; there are: Mailer#run, /,
      %w[--focus func] => /matches func/, %w[--ignore Nope] => /matches Nope/, %w[--hide Nope] => /matches Nope/,
      %w[-l endpoint=users#show --thread mailer] => /no sample passes them all/ }.each do |options, message|
      assert_match message, report(*options)["warnings"].first
    end
    assert_match(/^Warning: no sample has the label stat;/, text_of("diff", "a", "a", "-l", "stat=x"))
    assert_match(/no sample has the label stat;/, profiler("convert", "a", "b.folded", "-l", "stat=x").err)
    assert_fails 1, /no method matches Cart#totl; there are: Cart#total, /, "report", "a", "--source", "Cart#totl"
    assert_empty report("--focus", "Cart", "--hide", "<cfunc>")["warnings"]
  end

  def test_it_sums_by_several_labels
    rows = report("--by", "thread,endpoint")["labels"]

    assert_equal({ "main (421), users#show" => 430, "main (421), carts#show" => 165, "mailer (634), (none)" => 140,
                   "main (421), (none)" => 85 }, times(rows, "total"))
    assert_equal({ "thread" => "main (421)", "endpoint" => "users#show" }, rows.first["by"])
    assert_equal rows, report("--by", "thread", "--by", " endpoint")["labels"]
    assert_match(/GC  thread +endpoint\n.* main \(421\) +users#show$/, text_of("report", "a", "-b", "thread,endpoint"))
    assert_fails 1, /no sample has the label tenant/, "report", "a", "--by", "thread,tenant"
  end

  def test_it_sums_by_a_label_and_by_frames
    crossed = report("--by", "endpoint,method")["methods"]

    %w[users#show carts#show].each do |endpoint|
      alone = times(report("-l", "endpoint=#{endpoint}")["methods"], "self", "total")

      assert_equal alone.transform_keys { |name| "#{endpoint}, #{name}" },
                   times(crossed.select { |row| row["by"]["endpoint"] == endpoint }, "self", "total")
    end
    assert_equal [165, 210], times(report("--by", "gem,method")["methods"], "self", "total")["(app), Cart#total"]
    assert_equal 165, times(json_of("diff", "a", save("b", build_profile), "--by", "endpoint,gem")["gems"], "before")
      .fetch("carts#show, (app)")
  end

  def test_the_tree_has_every_call_path_and_adds_up
    rows = report("--tree")["tree"].map { |row| [row["depth"], row["name"], row["self"] / MS, row["total"] / MS] }

    assert_equal [[0, "<main>", 0, 640], [1, "Rack::Head#call", 0, 640], [2, "User.find", 0, 430],
                  [3, "IO#read", 430, 430], [2, "Cart#total", 165, 210], [3, "Array#each", 0, 45]], rows.first(6)
    assert_equal([820, 820], [rows.sum { _1[2] }, rows.sum { _1[0].zero? ? _1[3] : 0 }])
    assert_equal(%w[<main> User.find], report("--tree", "--app", "--limit", "2")["tree"].map { _1["name"] })
  end

  def test_the_printed_tree_shortens_chains_and_light_calls_and_takes_any_depth
    chain = Array.new(20) { |n| "M#{n}#call@/gems/rails-7.2.0/m.rb:1" }
    save("a", build_profile do |rows|
      rows.time(["main", *chain, "work"], 980)
      4.times { |n| rows.time(["main", "light#{n}"], 5) }
    end)
    names = text_of("report", "a", "--tree").lines.last(4).map { |line| line[26..].sub(%r{ +/app.*}, "").rstrip }

    assert_equal ["main", "  ... 20 frames in rails", "    work", "  (4 more)"], names
    save("a", build_profile { _1.time(["down"] * 12_000, 1) })

    assert_equal 11_999, report("--tree")["tree"].last["depth"]
  end

  def test_no_command_writes_something_else_over_a_profile
    %w[b.pb.gz c.html].each { |name| File.binwrite(File.join(dir, name), shop_profile.to_pprof) }
    File.write(File.join(dir, "d.folded"), "main;work 5\n")
    File.symlink("b.pb.gz", File.join(dir, "link.html"))
    [%w[view --no-open -o b.pb.gz a], %w[view --no-open -o d.folded a], %w[view --no-open -o link.html a],
     %w[diff a c.html -o c.html], %w[diff a a -o link.html], %w[convert a b.pb.gz -f folded], %w[convert a a -f text],
     %w[merge a -o b.pb.gz -f html]].each do |command|
      assert_fails 2, /would overwrite a profile/, *command
    end
    [%w[view --no-open -o page a], %w[convert a out -f folded], %w[convert a d.folded], %w[merge a b.pb.gz -o b.pb.gz]]
      .each { |command| 2.times { text_of(*command) } }
  end
end
