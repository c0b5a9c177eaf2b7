# frozen_string_literal: true

require_relative "profiles"

# Builds profiles that hold events, laid out as a recording leaves them.
module EventProfiles
  include Profiles

  TYPES = [*Profiles::TIME, %w[event_count count], %w[event_time nanoseconds]].freeze
  RECORD = "/gems/activerecord-8.1.0/lib/active_record"
  QUERY = "ActiveRecord::Relation#load@#{RECORD}/relation.rb:9".freeze
  INDEX = ["<main>", "DashController#index@/app/dash_controller.rb:3"].freeze
  ROW = [*INDEX, "Dash#row@/app/views/dash/_row.html.erb:4"].freeze
  ISSUES = "SELECT COUNT(*) FROM issues WHERE project_id = ?"
  PROJECTS = "SELECT * FROM projects"

  # A Builder that fills the two columns of events too.
  class Builder < Profiles::Builder
    def add(stack, values, **labels) = super(stack, values.values_at(0..4).map(&:to_i), **labels)

    def event(kind, name, stack, *amounts, **labels)
      count, milliseconds = amounts
      thread_name = labels.fetch(:thread_name, "main")
      add(stack, [0, 0, 0, count, (milliseconds * Profiles::MS).round],
          event: kind.to_s, kind => name, thread_name:, thread_id: thread_name.sum.to_s, **labels)
    end

    def query(name, stack, count, milliseconds, **labels)
      event(:sql, name, [*stack, QUERY], count, milliseconds, **labels)
    end
  end

  def event_profile(**stats)
    builder = Builder.new(TYPES, "wall", 1_700_000_000 * (10**9))
    yield builder
    Profiler::Profile.new(builder.tables, stats)
  end

  # 600 ms: a query of 10, then a template of 560, which has 500 of partials, which have 412 of queries.
  def dash_profile(count = 150, endpoint: "dash#index")
    index = { view: "dash/index.html.erb", endpoint: }
    row = { view: "dash/_row.html.erb", endpoint: }
    event_profile(queries: count + 1) do |rows|
      rows.time(INDEX, 40, endpoint:, events: [[0, 40_000]])
      rows.time(INDEX, 60, **index, events: [[40_000, 60_000]])
      rows.time(ROW, 88, **row, events: [[100_000, 88_000]])
      rows.time([*ROW, QUERY], 412, state: "blocked", sql: ISSUES, **row, events: [[188_000, 412_000]])
      rows.query(PROJECTS, INDEX, 1, 10, endpoint:, events: [[5000, 10_000]])
      rows.event(:view, index[:view], INDEX, 1, 560, endpoint:, events: [[40_000, 560_000]])
      rows.event(:view, row[:view], INDEX, count, 500, endpoint:, event_within: index[:view],
                                                       events: [[100_000, 500_000]])
      rows.query(ISSUES, ROW, count, 412, **row, events: [[188_000, 412_000]])
    end
  end
end
