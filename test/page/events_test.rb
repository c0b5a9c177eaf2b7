# frozen_string_literal: true

require_relative "page_test_case"
require_relative "../support/event_profiles"

# Findings, the table of events, and events on the timeline.
class PageEventsTest < PageTestCase
  include EventProfiles

  def test_a_finding_leads_to_its_stack
    open_page(dash_profile)

    assert_includes text("#findings"), "150x #{ISSUES} 412 ms /app/views/dash/_row.html.erb:4 In one request."
    click(".finding")

    assert_equal ["150 events", "Dash#row"], [text("#total"), text("#panel h2")]
    assert_equal ["<main>", "DashController#index", "Dash#row", "ActiveRecord::Relation#load"], column_at(0.5)
  end

  def test_the_table_leads_to_an_event_without_those_inside_it
    open_page(dash_profile)
    press("5")

    assert_equal "sql 151 in 422 ms", text("#events [aria-label=sql] h2")
    assert_equal "150× 412 ms #{ISSUES} /app/views/dash/_row.html.erb:4", text("#events [aria-label=sql] .event")
    click(".event[title='dash/_row.html.erb']")

    assert_equal "150 events", text("#total")
    go_back

    assert visible?("#events")
  end

  def test_events_have_lanes_and_are_no_part_of_a_threads_time
    open_page(dash_profile)
    tooltips = [0, 1, 2].map { |lane| hover(0.5, lane, over: "#lanes") }

    assert_equal "main (421) view sql", text("#threads")
    assert_match(/ms blocked 100.0%\z/, tooltips[0])
    assert_equal ["dash/_row.html.erb 500 ms, at 100 ms", "#{ISSUES} 412 ms, at 188 ms"], tooltips.drop(1)
  end

  def test_names_stay_text
    open_page(event_profile { |rows| rows.query("SELECT <img src=x>", ROW, 20, 5) }, "#view=events")

    assert_equal "20x SELECT <img src=x>", text(".finding strong")
    assert_empty all("img", "it.src")
  end

  def test_a_profile_without_events_shows_none_of_it
    open_page(shop_profile, "#view=events")

    assert_equal([false, false, true], ["#findings", "[value=events]", "#graph"].map { |selector| visible?(selector) })
  end
end
