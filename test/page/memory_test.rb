# frozen_string_literal: true

require_relative "page_test_case"

class PageMemoryTest < PageTestCase
  def test_estimates_have_the_margins_that_the_report_gives
    profile = Fixture.build({ "inuse_space" => "bytes" }) do |make|
      make.estimate([make.app("Job#perform"), make.app("Cache#store")], 100, 10 << 10, { class: "String" })
      make.estimate([make.app("Job#perform"), make.app("Page#render")], 4, 100 << 10, { class: "Array" })
    end
    open_page(profile)

    assert_equal "1.37 MiB still alive (± 512 KiB, with 95% confidence)", text("#total")
    assert_in_delta 512, profile.report["margin"] / 1024.0, 0.5
    assert_equal ["± 216 KiB", "± 629 KiB"], all("section[aria-label='By class'] .margin", "it.textContent")
    assert_match(/Total 1000 KiB ± 216 KiB \(71.4%\) Self 1000 KiB ± 216 KiB \(71.4%\)\z/, hover(0.1, 2) && tooltip)

    click "section[aria-label='By class'] .item"

    assert_equal "1000 KiB still alive (± 216 KiB, with 95% confidence)", text("#total")

    click "#views [value=methods]"

    assert_equal ["± 216 KiB", ""], all("#methods td.self-margin", "it.textContent")
  end
end
