# frozen_string_literal: true

require "test_helper"
require "support/command_line"

# Asking a Profile from Ruby.
class ProfileReportTest < ProfilerTest
  include CommandLine

  def test_totals_take_a_type_and_filters
    { [nil, {}] => 820, [:cpu, {}] => 250, [nil, { type: "cpu" }] => 250, [:cpu, { focus: "Cart#total" }] => 210,
      [:cpu, { focus: /cart#TOTAL/i, labels: { endpoint: "carts#*" } }] => 165, [:wall, { thread: "mailer" }] => 140,
      [:wall, { labels: { "endpoint" => ["carts#show", "users#show"] } }] => 595, [:wall, { focus: "mistyped" }] => 0,
      [:wall, { labels: { endpoint: nil } }] => 225, [:wall, { ignore: %w[IO#read Mailer] }] => 250,
      [:wall, { focus: [], labels: {}, hide: nil }] => 820 }.each do |(type, keywords), expected|
      assert_equal expected * MS, shop_profile.total(type, **keywords), keywords.inspect
    end
  end

  def test_a_report_is_what_the_command_prints
    profile = Profiler.load(save("shop.pb.gz", shop_profile(mode: :wall)))
    { [] => {}, %w[--by line --type wall] => { by: :line, type: :wall }, %w[--tree --app] => { tree: true, app: true },
      %w[--by thread,endpoint -n 2] => { by: %i[thread endpoint], limit: 2 }, %w[--gvl] => { gvl: true },
      %w[--method Cart#total --no-native] => { method: "Cart#total", native: false },
      %w[--sort total -l endpoint=users#show] => { sort: :total, label: { endpoint: "users#show" } } }
      .each do |flags, keywords|
      assert_equal json_of("report", "shop.pb.gz", *flags), profile.report(**keywords)
      assert_equal text_of("report", "shop.pb.gz", *flags), profile.to_s(**keywords)
    end

    assert_equal ["IO#read", 430 * MS], profile.report["methods"].first.values_at("name", "self")
  end

  def test_bad_keywords_are_named
    { { focsu: "x" } => /unknown keyword :focsu; the keywords are .*focus/, { limit: -1 } => /limit must be/,
      { sort: :size } => /sort must be :self or :total/, { labels: "job=A" } => /labels must be a Hash/,
      { labels: { job: /A/ } } => /\* is any text/, { app: "no" } => /app must be true or false/,
      { focus: [nil] } => /focus must be/ }.each do |keywords, message|
      assert_match message, assert_raises(ArgumentError) { shop_profile.report(**keywords) }.message
    end
    assert_match(/there are: samples, cpu/, assert_raises(Profiler::Error) { shop_profile.total(:heat) }.message)
  end

  def test_a_program_that_loaded_nothing_else_can_ask_even_in_a_trap_handler
    out = assert_ruby(<<~RUBY).out
      profile = Profiler.run { sleep 0.01 }
      done = Queue.new
      trap("USR1") { done << puts(profile) }
      Process.kill("USR1", Process.pid)
      done.pop
      p profile.report["total"] == profile.total, defined?(JSON)
    RUBY

    assert_match(/ms = .*Methods by self time.*\ntrue\nnil\n\z/m, out)
  end
end
