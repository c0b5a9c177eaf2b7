# frozen_string_literal: true

require_relative "helper"

# Budgets under the real test frameworks, and on Rails.
class BudgetFrameworksTest < IntegrationTest
  BLOG = File.expand_path("../support/blog/app.rb", __dir__)

  def test_parallel_minitest
    result = run_ruby(<<~RUBY, env: { "MT_CPU" => "4" })
      require "minitest/autorun"
      require "profiler/minitest"
      class CartTest < Minitest::Test
        parallelize_me!
        8.times do |n|
          define_method("test_\#{n}") { assert_profile(allocations: 300) { 300.times { Object.new; Thread.pass } } }
        end
        def test_over = assert_profile(allocations: 299) { 300.times { Object.new; Thread.pass } }
      end
    RUBY

    assert_includes result.out, "9 runs, 9 assertions, 1 failures, 0 errors"
    assert_includes result.out, "CartTest#test_over [script.rb:8]:\nOver budget: allocations is 300,"
  end

  def test_rspec
    newer_gems!
    result = run_ruby(<<~RUBY)
      require "rspec/autorun"
      require "profiler/rspec"
      RSpec.describe "a cart" do
        it { expect { 3.times { Object.new } }.to stay_within(allocations: 3, retained: 0, sql: 0) }
        it { expect { 3.times { Object.new } }.not_to stay_within(allocations: 2) }
        it { expect { 3.times { Object.new } }.to stay_within(allocations: 2) }
        it { expect { nil }.not_to stay_within(sql: 2) }
        it { expect(3).to stay_within(sql: 2) }
      end
    RUBY

    assert_includes result.out, "5 examples, 3 failures"
    assert_match(/allocations is 3, and the limit is 2\n +3  script.rb:6 in /, result.out)
    assert_includes result.out, "expected the block to go over sql: 2, but it spent sql: 0"
    assert_match(/# M:N threads have no clocks.*5 examples, 1 failure, 4 pending/m,
                 run_command(*RUBY, "script.rb", env: { "RUBY_MN_THREADS" => "1" }).out)
  end

  def test_a_rails_request
    newer_gems!
    result = assert_ruby(<<~RUBY, env: { "DATABASE_URL" => "sqlite3:#{path("blog.db")}" })
      require #{BLOG.dump}
      require "profiler/minitest"
      test = Minitest::Test.new("budget")
      check = ->(**limits, &work) do
        test.assert_profile(**limits, &work) && "met"
      rescue Minitest::Assertion => e
        e.message
      end
      puts check.call(sql: 3, repeated_queries: 0) { Post.all.each { |post| post.comments.to_a } }
      puts check.call(sql: 2, repeated_queries: 0) { Post.includes(:comments).each { |post| post.comments.to_a } }
      puts check.call(repeated_queries: 0) { Post.find_each(batch_size: 5) { nil } || true }
      work = -> { Post.all.each { |post| post.comments.to_a } }
      count = ->(**limits) { check.call(allocations: 0, **limits, &work)[/\\d+/] }
      count.call
      p [count.call, count.call(sql: 31), Profiler.run(events: true) { break count.call }].uniq.size
    RUBY

    assert_equal <<~TEXT, result.out
      Over budget: sql is 31, and the limit is 3
        30  SELECT "comments".* FROM "comments" WHERE "comments"."post_id" = ?  script.rb:9
         1  SELECT "posts".* FROM "posts"  script.rb:9
      Over budget: repeated_queries is 1, and the limit is 0
        1  30x SELECT "comments".* FROM "comments" WHERE "comments"."post_id" = ?  script.rb:9
      met
      met
      1
    TEXT
  end

  def test_http_is_counted_and_its_hook_allocates_nothing
    result = assert_ruby(<<~'RUBY')
      require "net/http"
      require "profiler/minitest"
      server = TCPServer.new("127.0.0.1", 0)
      Thread.new { io = server.accept; io.write("HTTP/1.1 204 No Content\r\n\r\n") while io.gets("\r\n\r\n") }
      http = Net::HTTP.start("127.0.0.1", server.addr[1], nil)
      check = lambda do |**limits|
        Minitest::Test.new("budget").assert_profile(**limits) { http.get("/") }
      rescue Minitest::Assertion => e
        e.message
      end
      check.call(allocations: 0)
      counts = [{}, { http: 1 }, {}].map { |limits| check.call(allocations: 0, **limits)[/\d+/] }
      p counts.uniq.size == 1 ? 1 : counts
      puts check.call(http: 0)
    RUBY

    assert_equal "1\nOver budget: http is 1, and the limit is 0\n  1  GET 127.0.0.1  script.rb:7\n", result.out
  end
end
