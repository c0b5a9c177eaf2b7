# frozen_string_literal: true

require_relative "helper"
require_relative "../support/command_line"

# The findings, on the stacks that Rails really has.
class RailsFindingsTest < IntegrationTest
  include CommandLine

  BLOG = File.expand_path("../support/blog/app.rb", __dir__)

  def test_only_a_query_for_each_record_is_a_finding
    newer_gems!
    write("work.rb", <<~RUBY)
      WORK = {
        each: -> { Post.all.each { |post| post.comments.to_a } },
        each_in_batches: -> { Post.find_each(batch_size: 2) { |post| post.comments.to_a } },
        includes: -> { Post.includes(:comments).each { |post| post.comments.to_a } },
        find_each: -> { Post.includes(:comments).find_each(batch_size: 2) { |post| post.comments.to_a } },
        in_batches: -> { Post.in_batches(of: 2) { |posts| posts.update_all(title: "a") } },
        delete_all: -> { Post.in_batches(of: 2).delete_all }
      }
    RUBY
    assert_ruby(<<~RUBY, env: { "DATABASE_URL" => "sqlite3:#{path("blog.db")}" })
      require #{BLOG.dump}
      require "./work"
      WORK.each { |name, work| Profiler.run(events: true, out: "\#{name}.pb.gz", &work) }
    RUBY

    assert_equal([[["work.rb", 2, 30]], [["work.rb", 3, 30]]], %w[each each_in_batches].map { |name| repeated(name) })
    %w[includes find_each in_batches delete_all].each { |name| assert_empty repeated(name), name }
  end

  private

  def repeated(name)
    json_of("report", "#{name}.pb.gz")["findings"].select { |row| row["kind"] == "repeated_query" }
                                                  .map { |row| [File.basename(row["file"]), row["line"], row["count"]] }
  end
end
