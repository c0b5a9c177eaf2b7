# frozen_string_literal: true

require_relative "page_test_case"

class PageFiltersTest < PageTestCase
  def test_pickers_choose_the_type_the_thread_and_a_label
    open_page(Fixture.shop)
    pick "#type", "CPU time"

    assert_equal "670 ms", text("#total strong")

    pick "#thread", "web"

    assert_equal "550 ms", text("#total strong")

    pick "#label", "orders#show"

    assert_equal "90.0 ms", text("#total strong")
    assert_equal "Array#map", frame_at(0.99, 4)

    click ".chip"

    assert_equal "550 ms", text("#total strong")
  end

  def test_the_overview_charges_a_c_method_to_the_gem_that_called_it
    open_page(Fixture.shop)

    assert_equal({ "(app)" => "600 ms", "pg" => "340 ms", "(garbage collection)" => "60.0 ms" }, section("By gem"))

    click "#panel >> text=orders#show"

    assert_equal({ "pg" => "340 ms" }, section("By gem"))
  end

  def test_a_lane_shows_each_state_of_its_thread
    open_page(Fixture.shop)

    assert_equal ["web (1)", "jobs (2)"], all("#threads button", "it.textContent")
    { "CPU" => [0.25, 0], "blocked" => [0.6, 0], "GC" => [0.96, 0], "GVL wait" => [0.05, 1] }.each do |state, place|
      legend(state, within: "#states").zip(pixel(*place, canvas: "#lanes")) { |a, b| assert_in_delta a, b, 3, state }
    end
    assert_equal 0, pixel(0.5, 1, canvas: "#lanes").last
  end

  def test_dragging_over_a_range_filters_the_rest
    open_page(Fixture.shop, "#view=methods")
    drag("#track", 0.75, 0.25)

    assert_equal({ "Cart#total" => "200 ms", "IO#wait" => "200 ms" }, section("Heaviest methods, by self"))
    assert_equal ["0", "400 ms", "200 ms"], table["Puma#serve"]

    click "#track"

    assert_equal "1000 ms", text("#total strong")

    press "ArrowRight", "ArrowRight", "Shift+ArrowRight"

    assert_equal "40.0 ms to 160 ms", text(".chip")
    assert_equal "240 ms", text("#total strong")
  end

  def test_idle_threads_are_set_aside_and_it_says_so
    open_page(Fixture.build do |make|
      make.time([make.app("Shop#show")], 0, 100, thread_id: "1", thread_name: "main")
      make.time([make.gem("puma", "Pool#spawn"), make.c("Thread::Queue#pop")], 0, 900, "blocked",
                thread_id: "2", thread_name: "pool")
    end)
    look = -> { [text("#total strong"), text("#aside"), all("#threads button", "it.textContent")] }

    assert_equal ["100 ms", "(900 ms set aside)", ["main (1)"]], look.call

    press "i"

    assert_equal ["1000 ms", "", ["main (1)", "pool (2)"]], look.call
  end

  def test_time_order_charts_one_thread
    open_page(Fixture.shop)
    press "4"

    assert_equal ["Puma#serve", "Products#index", "Cart#total", "Cart#total [yjit]"], column_at(0.45)
    assert_match(/\APG#exec .* Total 340 ms .* At 400 ms/, hover(0.6, 3))

    click "#threads >> text=jobs"

    assert_equal "jobs (2), 0 to 800 ms", frame_at(0.5, 0)
    assert_equal [["Invoice#perform", "(waiting for GVL)"], []], [column_at(0.05), column_at(0.3)]
  end

  def test_time_order_opens_on_the_thread_that_ran_and_every_figure_is_of_what_it_draws
    open_page(Fixture.build(milliseconds: 900) do |make|
      make.time([make.app("<main>"), make.c("Thread#join")], 0, 900, "blocked", thread_id: "1", thread_name: "main")
      make.time([make.app("Job#run")], 0, 300, thread_id: "2", thread_name: "worker")
      make.time([make.app("Job#nap"), make.c("IO#read")], 300, 100, "blocked", thread_id: "2", thread_name: "worker")
    end, "#type=cpu&search=nap")
    press "4"

    assert_equal ["Job#run"], column_at(0.1)
    assert_equal "400 ms = 300 CPU + 100 blocked + 0 GVL wait + 0 GC · in worker (2)", text("#total")
    assert_equal ["100 ms (25.0%)", "wall", "worker (2)"], all("#matched, #type, #thread", "it.value").rotate(-1)
    assert_match(/Total 100 ms \(25.0%\)/, hover(0.4, 1))

    press "1"

    assert_equal "300 ms = 300 CPU + 0 GC", text("#total")
  end

  def test_the_heading_has_the_wait_for_a_cpu_the_elapsed_time_and_the_note
    open_page(Fixture.build(milliseconds: 400, stats: { note: "sampled every 4 ms" }) do |make|
      make.time([make.app("work"), make.ours("(waiting for CPU)")], 0, 300, "blocked")
      make.time([make.app("work"), make.c("IO#read")], 300, 100, "blocked")
    end)

    assert_match(/ GC \(300 ms of the blocked time was waiting for CPU\)\z/, text("#total"))
    assert_equal ["400 ms elapsed", "sampled every 4 ms"], all("#facts p", "it.textContent")
  end

  def test_memory_is_shown_by_class_with_rss_beside_the_heap
    stats = { rss_start: 100 << 20, rss_end: 300 << 20, heap_start: 20 << 20, heap_end: 25 << 20 }
    open_page(Fixture.build({ "alloc_objects" => "count", "inuse_space" => "bytes" }, stats:) do |make|
      make.row([make.app("Cache#store")], [1500, 3 << 20], { class: "String" })
      make.row([make.app("Cache#store")], [20, 2048], { class: "Hash" })
      make.row([make.app("Page#render")], [9000, 0], { class: "String" })
    end)

    assert_equal "RSS 100 MiB -> 300 MiB (+200 MiB), Ruby heap 20.0 MiB -> 25.0 MiB (+5.00 MiB)", text("#facts")
    assert_equal({ "String" => "3.00 MiB", "Hash" => "2.00 KiB" }, section("By class"))
    refute visible?("#timeline")

    pick "#type", "Allocated objects"
    click_frame(0.99, 1)

    assert_equal({ "String" => "1500", "Hash" => "20" }, section("By class"))
  end

  def test_native_frames_are_coloured_totalled_and_folded
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      ruby = [make.app("Backup#run"), make.c("Zlib.deflate")]
      make.row([*ruby, make.native("/lib/libz.so.1", "deflate")], [50])
      make.row([*ruby, make.native("/lib/libz.so.1", "adler32")], [20])
      make.row([*ruby, make.native("/lib/libc.so.6", "read"), make.native("[kernel]", "vfs_read")], [30])
    end)

    assert_equal({ "libz.so.1" => "70", "[kernel]" => "30" }, section("By library"))
    { "Native" => [0.4, 3], "Kernel" => [0.79, 4] }.each do |kind, place|
      legend(kind).zip(pixel(*place)) { |a, b| assert_in_delta a, b, 13, kind }
    end

    click "#ruby"

    assert_equal %w[Backup#run Zlib.deflate], column_at(0.6)
    assert_equal({ "Zlib.deflate" => "100" }, section("Heaviest methods, by self"))
  end

  def test_says_what_was_dropped
    open_page(Fixture.build({ "samples" => "count" }, stats: { dropped: 7 }) do |make|
      make.row([make.app("a")], [-5])
      make.row([], [2**60])
    end)

    assert_equal "samples charged to (dropped): 7 negative values are shown as zero", text("#notices")
    assert_equal ["(other code)"], section("Heaviest methods, by self").keys
  end

  def test_opens_what_the_sampler_recorded
    assert_ruby <<~RUBY
      def nap = sleep(0.05)
      Profiler.run(out: "page.html", timeline: true) { Profiler.with_labels(job: "Rest") { nap } }
    RUBY
    visit("file://#{dir}/page.html#view=methods&label=job&label=Rest")
    select_method "Object#nap"

    assert_includes section("Callees"), "Kernel#sleep"
    assert_includes all(".source td", "it.textContent"), "def nap = sleep(0.05)"
    assert_match(/\Amain \(\d+\)\z/, all("#threads button", "it.textContent").join)
  end

  def test_an_empty_profile_says_so
    [Fixture::TIMES, {}].each do |types|
      open_page(Fixture.build(types) { nil })

      assert visible?("#nothing")

      press "ArrowDown", "+", "2", "3"

      assert_equal "No method matches.", text("#methods .empty")
    end
  end

  def test_markup_stays_text
    markup = %(</script><img src=x onerror="document.title='hit'"><!-- {{script}} \\0 \u2028 é)
    source = File.join(dir, "<b>.rb").tap { |path| File.write(path, "#{markup}\n") }
    profile = Fixture.build({ markup => markup }, stats: { warning: markup, ruby: markup }) do |make|
      labels = { markup => markup, "__proto__" => "x", thread_id: "1", thread_name: markup }
      make.row([make.frame(markup, source, line: 1)], [1], labels)
    end
    open_page(profile, title: markup)
    pick "#label", "</script>"
    click_frame(0.5, 1)
    hover(0.5, 1)

    ["#title", "#notices", "#panel h2", ".source td:last-child", "#tooltip strong", "#type option"].each do |selector|
      assert_equal [markup], all(selector, "it.textContent")
    end
    assert_equal ["#{markup} = #{markup}"], all(".chip:first-child", "it.textContent")

    press "3"

    assert_equal [markup], table.keys
    assert_empty all("img, b", "it.outerHTML")
  end
end
