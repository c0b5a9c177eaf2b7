# frozen_string_literal: true

require_relative "../test_helper"

class PageFirefoxTest < ProfilerTest
  slow!

  def test_the_pages_tests_pass_in_firefox_too
    files = %w[graph filters methods habits].map { |name| "-r#{__dir__}/#{name}_test.rb" }
    result = run_command(*RUBY, *files, "-e", "", env: { "PAGE_BROWSER" => "firefox" }, deadline: 900)

    assert_match(/^[1-9]\d* runs, .* 0 failures, 0 errors/, result.out)
  end
end
