# frozen_string_literal: true

require_relative "page_test_case"

class PageGraphTest < PageTestCase
  def test_draws_each_frame_as_wide_as_its_time_with_a_tooltip
    open_page(Fixture.shop)

    assert_equal ["1000 ms = 610 CPU + 250 blocked + 80 GVL wait + 60 GC",
                  "16.4% of CPU time in JIT code"], text("#total").split(" · ")
    assert_equal ["Puma#serve", "Products#index", "Cart#total", "Cart#total [yjit]"], column_at(0.05)
    assert_equal %w[Puma#serve Invoice#perform], [frame_at(0.73, 1), frame_at(0.75, 1)]
    assert_equal "Cart#total App /srv/app/shop.rb Total 400 ms (40.0%) Self 400 ms (40.0%)", hover(0.2, 3)
    assert_match(/\APG#exec pg .* Total 340 ms \(34.0%\) Self 0 \(0.0%\) Waiting 250 ms/, hover(0.5, 3))
  end

  def test_colours_match_the_legend_and_differ
    open_page(Fixture.shop)
    places = { "App" => [0.5, 2], "Gems" => [0.5, 1], "C methods" => [0.73, 4], "JIT code" => [0.095, 4],
               "GC" => [0.995, 1], "Waiting" => [0.6, 4] }
    colours = places.keys.to_h { |label| [label, legend(label)] }

    places.each do |label, place|
      drawn = pixel(*place)
      nearest = colours.min_by { |_label, colour| colour.zip(drawn).sum { |a, b| (a - b)**2 } }

      assert_equal label, nearest.first
    end
  end

  def test_a_name_is_shortened_to_fit_and_a_template_or_a_required_file_shows_its_path
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      make.row([make.frame("#_app_views_carts_show_html_erb", "/srv/app/views/carts/show.html.erb")], [30])
      make.row([make.frame("block in <top (required)>", "/srv/spec/cart_spec.rb")], [29])
      make.row([make.app("Shop::#{"Long" * 30}::Cart#total")], [25])
      make.row([make.app("Shop::#{"Long" * 30}#total")], [15])
    end)

    assert_match(%r{\Aall carts/show.html.erb block in spec/cart_spec.rb Cart#total Long\w+…#total\z}, drawn_names)
  end

  def test_required_files_and_blocks_are_told_apart_in_a_diff_too
    profile = Fixture.build({ "samples" => "count" }) do |make|
      %w[a b].each { |name| make.row([make.frame("<top (required)>", "/srv/#{name}.rb")], [1]) }
      [2, 5].each { |start_line| make.row([make.frame("block in <main>", "/srv/c.rb", start_line:)], [1]) }
    end
    open_page(profile, base: profile)

    assert_equal "all srv/a.rb srv/b.rb block in <main> c.rb:2 block in <main> c.rb:5", drawn_names
  end

  def test_a_click_zooms_and_the_back_button_undoes_it
    open_page(Fixture.shop)
    click_frame(0.5, 3)

    assert_equal %w[PG#exec PG#exec IO#wait Array#map],
                 [frame_at(0.01, 3), frame_at(0.99, 3), frame_at(0.72, 4), frame_at(0.75, 4)]
    assert_equal "PG#exec", text("#panel h2")

    go_back

    assert_equal "Cart#total", frame_at(0.01, 3)

    click_frame(0.05, 4)

    assert_equal "Cart#total", text("#panel h2"), "a JIT mark stands for its method"
  end

  def test_works_by_keyboard_alone
    open_page(Fixture.shop)
    press "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"

    assert_match(/\APG#exec/, tooltip)

    press "Enter"

    assert_equal "PG#exec", frame_at(0.01, 3)

    press "Backspace"

    assert_equal %w[Cart#total Products#index], [frame_at(0.01, 3), frame_at(0.99, 2)]

    press "Escape", "?"

    assert visible?("#help")

    press "Escape"

    assert_equal "(garbage collection)", frame_at(0.99, 1)
  end

  def test_zooms_freely_and_pans
    open_page(Fixture.counts("a" => 50, "b" => 30, "c" => 20))
    press "+"

    assert_equal %w[a b], [frame_at(0.49, 1), frame_at(0.99, 1)]

    drag("#frames", 0.9, 0.1)

    assert_equal %w[b c], [frame_at(0.59, 1), frame_at(0.61, 1)]
  end

  def test_bottom_up_starts_from_self_time_and_folds_jit_marks
    open_page(Fixture.shop)
    press "2"

    assert_match(/\ACart#total .* Self 520 ms/, hover(0.01, 1))
    assert_equal %w[Cart#total Products#index Puma#serve], column_at(0.01)
    assert_equal %w[Cart#total Invoice#perform], column_at(0.45)
  end

  def test_search_counts_a_stack_once_and_dims_the_rest
    open_page(Fixture.shop)
    press "/"
    act("keyboard.type", "cart#")

    assert_equal "520 ms (52.0%)", text("#matched")
    assert_equal 255, pixel(0.3, 3).last
    assert_operator pixel(0.6, 3).last, :<, 128

    { "/^(pg|io)#/" => "340 ms (34.0%)", "puma.rb" => "740 ms (74.0%)", "/(/" => "0 (0.0%)",
      "func" => "0 (0.0%)", "vendor" => "0 (0.0%)" }.each do |search, share|
      act("fill", "#search", search)

      assert_equal share, text("#matched")
    end
  end

  def test_one_switch_folds_gems_into_the_apps_methods
    open_page(Fixture.shop)
    click "#app"

    assert_equal ["Products#index", "Cart#total", "Cart#total [yjit]"], column_at(0.05)
    assert_match(/Total 740 ms \(74.0%\) Self 340 ms/, hover(0.5, 1))
  end

  def test_a_chain_of_library_frames_is_one_box_until_it_is_opened
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      chain = %w[A B C D E].map { |name| make.gem("rack", "#{name}#call") }
      make.row([*chain, make.app("Shop#show")], [97])
      make.row([*chain.first(2), make.app("Log#write")], [3])
    end)

    assert_equal ["⋯ 5 frames in rack", "Shop#show"], column_at(0.5)
    assert_equal "Log#write", frame_at(0.99, 2)

    click_frame(0.5, 1)

    assert_equal %w[A#call B#call C#call D#call E#call Shop#show], column_at(0.5)
  end

  def test_a_chain_never_hides_a_frame_with_time_of_its_own
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      chain = %w[a b c d hot].map { |name| make.native("/lib/libz.so.1", name) }
      make.row(chain, [60])
      make.row([*chain, make.native("/lib/libz.so.1", "leaf")], [40])
    end)

    assert_equal ["⋯ 4 frames in libz.so.1", "hot", "leaf"], column_at(0.3)
  end

  def test_graphs_all_calls_of_one_method
    open_page(Fixture.counts("a;x;x;y" => 6, "b;x;z" => 3, "c" => 91), "#view=methods")
    select_method "x"
    click "text=Graph its callees"

    assert_equal [%w[x y], %w[z]], [column_at(0.6), column_at(0.7)]

    click "text=Graph its callers"

    assert_equal [%w[a], %w[b]], [column_at(0.6), column_at(0.7)]
  end

  def test_a_stack_4096_deep_reaches_its_leaf
    open_page(Fixture.counts([*["down"] * 4095, "leaf"].join(";") => 5))
    act("evaluate", <<~JS)
      (async () => {
        const graph = document.getElementById("graph");
        for (let top; top !== graph.scrollTop; await new Promise(requestAnimationFrame)) {
          top = graph.scrollTop;
          graph.scrollTop = graph.scrollHeight;
        }
      })()
    JS
    last = ((all("#graph", "it.clientHeight").first / ROW_HEIGHT.to_f) - 2)

    assert_equal %w[down leaf], [frame_at(0.5, last - 1), frame_at(0.5, last)]

    click_frame(0.5, last)
    act("reload")

    assert_equal "leaf", text("#panel h2")
    assert_equal "leaf", frame_at(0.5, last)
  end

  def test_the_view_survives_a_reload
    open_page(Fixture.shop)
    pick "#type", "CPU"
    pick "#thread", "web"
    pick "#label", "products#index"
    drag("#track", 0.25, 0.75)
    act("fill", "#search", "a & b=%")
    click "#app"
    press "t", "2"
    click_frame(0.5, 2)
    look = -> { [text("#page"), script("document.getElementById('frames').toDataURL()"), all("#search", "it.value")] }
    before = look.call
    act("reload")

    assert_match(/\A200 ms = 200 CPU \+ 0 GC/, text("#total"))
    assert_equal before, look.call
  end

  def test_a_hash_that_does_not_fit_is_ignored
    open_page(Fixture.shop, "#view=x&type=x&thread=x&label=x&range=9_1&zoom=x_9&span=2&focus=-1&method=1.5&sort=%")

    assert_match(/\A1000 ms = /, text("#total"))
    assert_equal "Puma#serve", frame_at(0.5, 1)
  end

  def test_follows_the_systems_theme_until_told_otherwise
    skip "Firefox cannot be told the system's theme" if Chromium::FIREFOX
    open_page(Fixture.shop)
    background = -> { all("body", "getComputedStyle(it).backgroundColor")[0][/\d+/].to_i }
    brightness = -> { [background.call, pixel(0.5, 1)[0]].map { |red| red > 128 } }

    assert_equal [true, true], brightness.call

    act("emulateMedia", { colorScheme: "dark" })
    chromium.call("waitForSelector", "html[style*=dark]")

    assert_equal [false, false], brightness.call

    click "#theme"

    assert_equal [true, true], brightness.call
  ensure
    chromium.call("emulateMedia", { colorScheme: "light" }) unless Chromium::FIREFOX
  end

  private

  def drawn_names
    script(<<~JS)
      window.drawn = [];
      document.getElementById("frames").getContext("2d").fillText = (text) => drawn.push(text);
      null
    JS
    press "t"
    script("drawn").uniq.join(" ")
  end
end
