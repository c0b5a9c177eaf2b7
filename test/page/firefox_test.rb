# frozen_string_literal: true

require_relative "../test_helper"

class PageFirefoxTest < ProfilerTest
  slow!

  # Browsers differ in drawing, history and the keyboard. For the sums too, set PAGE_BROWSER.
  def test_the_graph_and_the_pages_habits_in_firefox
    files = %w[graph habits].map { |name| "-r#{__dir__}/#{name}_test.rb" }
    result = run_command(*RUBY, *files, "-e", "", env: { "PAGE_BROWSER" => "firefox" }, deadline: 900)

    assert_match(/^[1-9]\d* runs, .* 0 failures, 0 errors/, result.out)
  end
end
