# frozen_string_literal: true

# A Rails app with an N+1, on the database of DATABASE_URL.
require "logger"
require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "active_job/railtie"
require "profiler/railtie"

class Blog < Rails::Application
  config.root = __dir__
  config.eager_load = false
  config.hosts.clear
  config.secret_key_base = "a" * 64
  config.logger = Logger.new(File.expand_path("rails.log"))
  config.cache_store = :memory_store
  config.active_job.queue_adapter = :inline
  config.active_record.async_query_executor = :global_thread_pool
  config.profiler.directory = File.expand_path("profiles")
  config.profiler.secret = "open"
  initializer("blog.slow") { sleep 0.02 }
end
Blog.initialize!
Blog.routes.draw { get "/posts" => "posts#index" }

class Post < ActiveRecord::Base
  has_many :comments
end

class Comment < ActiveRecord::Base; end

class DigestJob < ActiveJob::Base
  def perform = nil
end

class PostsController < ActionController::Base
  def index
    2.times { Post.where("title = 'hunter2'").to_a }
    2.times { Rails.cache.fetch("hunter2") { 1 } }
    Comment.all.load_async.tap { |later| sleep 0.01 while later.instance_variable_get(:@future_result).pending? }.to_a
    DigestJob.perform_later
    @posts = Post.all
  end
end

ActiveRecord::Base.connection.create_table(:posts, force: true) { |table| table.string :title }
ActiveRecord::Base.connection.create_table(:comments, force: true) { |table| table.integer :post_id }
Post.insert_all(Array.new(30) { { title: "hunter1" } })
