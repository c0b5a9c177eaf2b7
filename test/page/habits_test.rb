# frozen_string_literal: true

require_relative "page_test_case"

# What people expect of any page: the back button, the keyboard and a narrow window.
class PageHabitsTest < PageTestCase
  def test_back_undoes_a_search_and_a_free_zoom_each_as_one_step
    open_page(Fixture.counts("a" => 50, "b" => 30, "c" => 20))
    press "+", "+", "/"
    act("keyboard.type", "abc")
    go_back

    assert_equal [[""], %w[Zoomed]], [all("#search", "it.value"), chips]

    go_back

    assert_equal [[], "c"], [chips, frame_at(0.99, 1)]
  end

  def test_a_switch_keeps_the_zoom
    open_page(Fixture.shop)
    click_frame(0.2, 3)
    click "#app"

    assert_equal [%w[Products#index Cart#total], %w[Zoomed]], [column_at(0.99), chips]

    press "Escape"
    click_frame(0.2, 2)
    click "#app"

    assert_equal %w[Puma#serve Products#index Cart#total], column_at(0.99)
  end

  def test_a_zoom_to_what_a_switch_folds_away_loses_its_chip
    open_page(Fixture.shop)
    click_frame(0.2, 1)
    click "#app"

    assert_empty chips
  end

  def test_in_time_order_a_switch_keeps_the_stretch_in_view
    open_page(Fixture.shop, "#view=time")
    click_frame(0.2, 3)
    click "#app"

    assert_equal [%w[Products#index Cart#total], "Cart#total [yjit]"], [column_at(0.01), frame_at(0.99, 3)]
  end

  def test_names_are_whole_in_a_narrow_window
    name = "ActiveSupport::NumberHelper::NumberToDelimitedConverter#delimiter_pattern"
    open_page(Fixture.build { |make| make.time([make.gem("activesupport", name)], 0, 9, "blocked") }, "#view=methods")
    act("setViewportSize", { width: 800, height: 700 })

    assert_equal [true, true], all("#methods, td.name", "it.scrollWidth <= it.clientWidth")
    assert_operator all("td.name", "it.clientWidth").first, :>, 250
  ensure
    chromium.call("setViewportSize", { width: 1400, height: 900 })
  end

  def test_whatever_the_keyboard_reaches_has_a_ring
    open_page(Fixture.shop)
    %w[#graph #panel #track].each do |selector|
      press "x"
      act("focus", selector)

      assert_equal [%w[solid 2px]], all(selector, "getComputedStyle(it).outline.split(' ').slice(-2)")
    end
  end

  def test_the_focus_stays_after_enter_on_a_lane_or_a_chip
    open_page(Fixture.shop, "#label=state&label=running&label=endpoint&label=orders%23show")
    act("focus", "#threads button")
    press "Enter"

    assert_equal "web (1)", focused

    act("focus", ".chip")
    press "Enter"

    assert_equal "Remove: endpoint = orders#show", focused

    press "Enter"

    assert_equal "graph", focused
  end

  def test_the_arrows_go_past_the_first_page_of_rows
    open_page(Fixture.counts((1..210).to_h { |rank| ["m#{rank}", 1000 - rank] }), "#view=methods")
    select_method "m200"
    press "ArrowDown", "ArrowDown"

    assert_equal %w[m202 methods], [text("#panel h2"), focused]
  end

  def test_the_label_picker_has_every_label_and_waits_for_enter
    open_page(Fixture.build({ "samples" => "count" }) do |make|
      { "io" => 5, "cpu" => 3 }.each do |pool, count|
        make.row([make.app("a")], [count], thread_pool: pool, thread_id: "1")
      end
    end)
    act("focus", "#label")
    press "ArrowDown", "ArrowDown"

    assert_empty chips

    press "Enter"

    assert_equal [["thread_pool = cpu"], "3 samples"], [chips, text("#total")]
  end

  private

  def chips = all(".chip", "it.textContent")
  def focused = script("document.activeElement.id || document.activeElement.title")
end
