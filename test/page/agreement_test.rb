# frozen_string_literal: true

require "bundler"
require "uri"
require_relative "page_test_case"
require_relative "../support/command_line"

# Holds every view and switch of the page equal to what `report --json` and `diff --json` say of the same file.
class PageAgreementTest < PageTestCase
  include CommandLine

  AMOUNTS = Profiler.const_get(:Formats)::HTML && Profiler.const_get(:Reporter)::Amounts
  SWITCHES = { "" => [], "app=1" => %w[--app], "ruby=1&idle=1" => %w[--no-native --idle], "type=cpu" => %w[--type cpu],
               "label=state&label=blocked&app=1" => %w[--label state=blocked --app] }.freeze
  WORK = <<~RUBY
    require "json"
    require "zlib"
    class Cart
      define_method(:cheap) { i = 0; i += 1 while i < 300_000 }
      define_method(:costly) { i = 0; i += 1 while i < 900_000 }
      def total
        8.times do |n|
          JSON.pretty_generate((1..3000).map(&:to_s))
          Zlib.deflate(Random.bytes(90_000))
        end
        cheap || costly || sleep(0.03)
      end
    end
    def work(job) = Profiler.with_labels(job:) { Cart.new.total }
  RUBY

  def test_a_threaded_profile_with_native_frames
    slow!
    record(<<~RUBY, "--native")
      Thread.new { Queue.new.pop }
      %w[a b].map { |job| Thread.new { work(job) } }.each(&:join)
    RUBY

    assert_agrees
  end

  def test_a_forked_profile
    slow!
    record("%w[a b].each { |job| fork { work(job) } }; Process.waitall")

    assert_agrees
  end

  def test_a_profile_with_jit_code
    slow!
    ruby = [File.expand_path("../../bin/with-ruby", __dir__), "3.4", "ruby"]
    File.write(File.join(dir, "work.rb"), "#{WORK}Profiler.run(out: ARGV[0]) { %w[a b].each { |job| work(job) } }")
    Bundler.with_unbundled_env do
      system(*ruby, "--yjit-call-threshold=1", "-rprofiler", "#{dir}/work.rb", "#{dir}/p", exception: true)
    end

    assert_predicate report["jit_percent"], :positive?
    assert_agrees
  end

  def test_every_kind_of_frame_in_any_order
    save("p", random_profile(1))

    assert_agrees
  end

  def test_a_diff_with_its_options
    [1, 2].each { |seed| save("p#{seed}", random_profile(seed)) }
    [[], %w[--app --type cpu], %w[--hide Rack --no-native --idle], %w[--focus Cart --label job=a]].each do |options|
      found = json_of("diff", "p1", "p2", "-o", "d.html", *options)
      visit("file://#{dir}/d.html#view=methods")
      changes = figures.filter_map { |name, own, total| [name, own, total] unless own == "0" }

      assert_equal text_of("diff", "p1", "p2", *options).lines.first.chomp.sub("->", "→"), text("#total")
      assert_equal found["methods"].map { [title(_1), *signed(found, _1, "change", "total_change")] }.sort, changes.sort
    end
    assert_equal "Written with --label job=a --focus Cart", text("#notices")
  end

  private

  def record(code, *flags)
    File.write(File.join(dir, "work.rb"), WORK + code)
    result = run_command(*RUBY, EXECUTABLE, "run", "--timeline", *flags, "-o", "p", "--", *RUBY, "work.rb")

    assert_predicate result.status, :success?, result.err
  end

  def random_profile(seed)
    random = Random.new(seed)
    Fixture.build do |make|
      root = "/srv/releases/#{seed}"
      rack = "#{Fixture::GEMS}/rack-#{seed}.0/lib/rack.rb"
      methods = [["Cart#total", "#{root}/cart.rb", 3], ["block in Cart#total", "#{root}/cart.rb", 4],
                 ["block in <main>", "#{root}/app.rb", 10 + seed], ["block in <main>", "#{root}/app.rb", 20 + seed],
                 ["#<Class>#_app_views_a_html_erb__#{seed}_2", "#{root}/views/a.html.erb", 0], ["Rack#call", rack, 7],
                 ["<top (required)>", rack, 0], ["Set#add", "/usr/lib/ruby/3.1.0/set.rb", 5],
                 ["Array#each", "<cfunc>", 0]]
      120.times do
        path = Array.new(random.rand(0..5)) { methods.sample(random:) }
        frames = path.map do |name, file, start|
          make.frame(name, file, line: start * random.rand(3), start_line: start)
        end
        state, leaves = random_ending(make, path.last, random)
        make.time(frames + leaves, 0, random.rand(1..90), state, job: %w[a b].sample(random:), thread_name: "main")
      end
      make.time([make.c("Thread::Queue#pop")], 0, 900, "blocked", thread_name: "pool")
    end
  end

  def random_ending(make, (name, file, start_line), random)
    [["running", []], ["running", name ? [make.frame("#{name} [yjit]", file, start_line:, inlined: true)] : []],
     ["running", [make.native("/lib/libz.so", "deflate"), make.native("/lib/libc.so", "memcpy")]],
     ["running", [make.native("/lib/libruby.so", "memcpy"), make.native("[kernel]", "fault")]],
     ["blocked", [make.ours("(off CPU)")]], ["blocked", [make.ours("(waiting for CPU)")]],
     ["gvl_wait", [make.ours("(waiting for GVL)")]],
     ["gc", [make.ours("(garbage collection)"), make.ours("(marking)")]]].sample(random:)
  end

  def report(*options) = json_of("report", "p", *options)
  def title(row) = row["title"] || row["name"]
  def amounts(found, row, *keys) = keys.map { |key| AMOUNTS.text(row[key], found["unit"]) }
  def signed(found, row, *keys) = keys.map { |key| AMOUNTS.signed(row[key], found["unit"]) }

  # Each row's name, self and total.
  def figures
    click "#methods .more" while visible?("#methods .more")
    all("#methods tbody tr",
        "[it.querySelector('.name').title, ...[0, 1].map((at) => it.cells[at].firstChild.textContent)]")
  end

  def assert_agrees
    text_of("view", "p", "-o", "p.html", "--no-open")
    thread = report("--by", "thread")["threads"].last["name"]
    by_thread = { "thread=#{URI.encode_www_form_component(thread)}" => ["--thread", thread] }
    SWITCHES.merge(by_thread).each do |hash, options|
      visit("file://#{dir}/p.html#view=methods&chains=0&#{hash}")
      found = report(*options)

      assert_heading found, options
      assert_equal found["methods"].map { [title(_1), *amounts(found, _1, "self", "total")] }.sort, figures.sort, hash
      assert_overview options
      assert_graphs found, options
      assert_details found, options
    end
  end

  def assert_heading(found, options)
    lines = text_of("report", "p", *options).lines(chomp: true)
    headline, *rest = text("#total").split(" · ")

    assert_equal lines.first, headline
    assert_includes text("#facts"), lines.grep(/elapsed/).first.to_s
    assert_in_delta found["jit_percent"].to_f, rest.grep(/JIT/).first.to_f, 0.11
  end

  def assert_section(name, found, rows, key, optional: false)
    all("#panel .more", "it.textContent === 'More…' && it.click()")
    shown = all("#panel section[aria-label=#{name.to_json}] .item",
                "[it.title.split('\\n')[0], it.querySelector('.name + span').textContent]")
    expected = rows.reject { |row| row[key].zero? }.map { |row| [title(row), *amounts(found, row, key)] }

    assert_equal expected.sort, shown.sort, name unless optional && shown.empty? && expected.size < 2
  end

  def assert_overview(options)
    { "gem" => %w[gems self], "library" => %w[libraries self], "job" => %w[labels total],
      "state" => %w[labels total] }.each do |by, (table, key)|
      found = report("--by", by, *options)
      next if by == "library" && !visible?("#ruby")

      assert_section "By #{by}", found, found[table], key, optional: by != "gem"
    end
  end

  # The leftmost box under the root of each graph is its heaviest.
  def assert_graphs(found, options)
    roots = report("--tree", *options)["tree"].select { |row| row["depth"].zero? && row["file"] }
    { "1" => [roots, "total"], "2" => [found["methods"], "self"] }.each do |view, (rows, key)|
      press view
      heaviest = rows.select { |row| row[key] == rows.map { _1[key] }.max }
      shown = [frame_at(0.003, 1), text("#tooltip dd >> nth=0").sub(/ \(.*/, "")]

      assert_includes heaviest.map { |row| [title(row), *amounts(found, row, key)] }, shown
    end
  end

  def assert_details(found, options)
    return if found["methods"].none? { |row| row["name"] == "Cart#total" }

    press "3"
    select_method "Cart#total"
    detail = report("--method", "Cart#total", "--source", "Cart#total", *options)
    lines = detail["source"].select { |row| row["total"] }
                            .map { |row| [*amounts(found, row, "self", "total"), row["line"].nonzero?.to_s] }

    assert_section "Callers", found, detail["callers"], "total"
    assert_section "Callees", found, detail["callees"], "total"
    assert_equal(lines, source_rows.map { |row| row.first(3) }.reject { |row| row.first.empty? })
  end
end
