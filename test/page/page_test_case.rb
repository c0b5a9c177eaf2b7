# frozen_string_literal: true

require_relative "../test_helper"
require_relative "chromium"
require_relative "fixture"

# Opens pages in one shared Chromium, and reads them as a person would: by pointing, typing and looking.
class PageTestCase < ProfilerTest
  ROW_HEIGHT = 20
  SETTLED = "#panel[aria-busy=false]"

  def self.chromium
    @chromium ||= Chromium.new.tap do |shared|
      Minitest.after_run { shared.close }
      shared.call("newPage")
    end
  end

  def teardown
    assert_empty chromium.problems.slice!(0..), "the page threw, logged an error or made a request" if @opened
  end

  private

  def chromium = PageTestCase.chromium

  def open_page(profile, hash = "", **options)
    path = File.join(dir, "page.html")
    File.open(path, "wb") { |file| Profiler.const_get(:Formats)::HTML.write(profile, file, **options) }
    visit("file://#{path}#{hash}")
  end

  def visit(url, ready: SETTLED)
    @opened = true
    chromium.call("goto", "about:blank")
    chromium.call("goto", url)
    chromium.call("waitForSelector", ready)
  end

  def act(method, *arguments)
    chromium.call(method, *arguments)
    chromium.call("waitForSelector", SETTLED)
  end

  def go_back
    act("evaluate",
        "new Promise((done) => { addEventListener('popstate', () => done(), { once: true }); history.back() })")
  end

  def press(*keys) = keys.each { |key| act("keyboard.press", key) }
  def click(selector) = act("click", selector)
  def script(code) = chromium.call("evaluate", code)
  def text(selector) = chromium.call("innerText", selector).split.join(" ")
  def visible?(selector) = chromium.call("isVisible", selector)
  def tooltip = (text("#tooltip") if visible?("#tooltip"))
  def all(selector, code) = script("[...document.querySelectorAll(#{selector.to_json})].map((it) => #{code})")

  def pick(selector, start)
    choice = all("#{selector} option", "[it.text, it.value]").find { |name, _value| name.start_with?(start) }

    refute_nil choice, "#{selector} does not offer #{start}"
    act("selectOption", selector, choice.last)
  end

  # The point at a fraction of an element's width, in the middle of one of its rows.
  def point(selector, fraction, row)
    left, top, width = all(selector, "[it.getBoundingClientRect().x, it.getBoundingClientRect().y, it.clientWidth]")[0]
    [left + (width * fraction), top + ((row + 0.5) * ROW_HEIGHT)]
  end

  # Firefox reports no move to where the pointer already is, so it arrives from the next pixel.
  def hover(fraction, row, over: "#frames")
    x, y = point(over, fraction, row)
    [y + 1, y].each { |height| chromium.call("mouse.move", x, height) }
    tooltip
  end

  def frame_at(fraction, row) = hover(fraction, row) && text("#tooltip strong")
  def column_at(fraction) = (1..).lazy.map { |row| frame_at(fraction, row) }.take_while(&:itself).to_a

  def click_frame(fraction, row) = act("mouse.click", *point("#frames", fraction, row))

  def drag(selector, from, to)
    chromium.call("mouse.move", *point(selector, from, 0))
    chromium.call("mouse.down")
    chromium.call("mouse.move", *point(selector, to, 0), { steps: 2 })
    act("mouse.up")
  end

  # Red, green, blue and alpha, from near the top of a row, above its text.
  def pixel(fraction, row, canvas: "#frames")
    all(canvas,
        "[...it.getContext('2d').getImageData(it.width * #{fraction}, #{(row * ROW_HEIGHT) + 2}, 1, 1).data]")[0]
  end

  # The colour of the legend's entry.
  def legend(label, within: "#legend")
    colours = all("#{within} span", "[it.textContent, getComputedStyle(it.firstChild).backgroundColor]").to_h
    colours.fetch(label).scan(/\d+/).first(3).map(&:to_i)
  end

  # Name => figure, in the order of the side panel's section.
  def section(title)
    all("#panel section[aria-label=#{title.to_json}] .item",
        "[it.querySelector('.name').textContent, it.querySelector('.name + span').textContent]").to_h
  end

  # Method => its figures, in the table's order.
  def table
    all("#methods tbody tr", <<~JS).to_h
      [it.querySelector(".name").title, [...it.querySelectorAll(".number span")].map((cell) => cell.textContent)]
    JS
  end

  # Self, total, number and text.
  def source_rows = all(".source tbody tr", "[...it.cells].map((cell) => cell.textContent)")

  # The text that a page carries, whether or not it shows it.
  def names_in(html) = Zlib.inflate(html[/id="names"[^>]*>([^<]*)/, 1].unpack1("m0")).force_encoding("UTF-8")

  def select_method(name) = click("#methods td[title=#{name.to_json}]")
end
