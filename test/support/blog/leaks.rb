# frozen_string_literal: true

require_relative "app"

# The five ways in which Rails apps most often leak.
module Leaks
  SEEN = {} # rubocop:disable Style/MutableConstant
  OUTBOX = Thread::Queue.new

  def self.memo = @memo ||= {}
  def self.posts = Post.all.to_a

  def self.leak(number)
    SEEN[number] = posts
    memo[number] = posts
    OUTBOX << posts
    (Thread.current[:trail] ||= []) << posts
    audit(posts)
  end

  def self.audit(posts) = ActiveSupport::Notifications.subscribe("digest.blog") { posts.size }
end
