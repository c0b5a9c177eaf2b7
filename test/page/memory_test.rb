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

  def test_a_timeline_has_a_lane_of_rss_and_the_heap
    stats = { pid: 7, rss_start: 100 << 20, heap_start: 20 << 20, rss_end: 120 << 20, heap_end: 30 << 20,
              memory_track: "7 #{400 * Fixture::MS} #{300 << 20} #{25 << 20},7 #{700 * Fixture::MS} #{110 << 20} 0" }
    open_page(Fixture.build(stats:, milliseconds: 1000) do |make|
      make.time([make.app("Job#perform")], 0, 1000, thread_id: "1", thread_name: "jobs")
    end)
    tooltips = [0.2, 0.5, 0.8].map { |fraction| hover(fraction, 1, over: "#lanes").sub(/\Aat \S+ ms /, "") }

    assert_equal ["RSS", "Ruby heap"], all("#threads .size", "it.textContent")
    assert_equal ["RSS 100 MiB Ruby heap 20.0 MiB", "RSS 300 MiB Ruby heap 25.0 MiB", "RSS 110 MiB"], tooltips
    assert_match(/\Ajobs/, hover(0.5, 2, over: "#lanes"))
  end
end
