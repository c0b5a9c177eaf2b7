# frozen_string_literal: true

# A small Rails app for tests and benchmarks. SHOP_CONFIG may hold Ruby to run in the application's class body,
# such as `config.profiler.fraction = 1`. Its root, and so its tmp/, is the current directory.
require "logger"
require "rails"
require "action_controller/railtie"
require "action_view/railtie"
require "active_job/railtie"
require "sidekiq/rails" if defined?(Sidekiq)
require "profiler" unless ENV["SHOP_WITHOUT_PROFILER"]
require_relative "../work"

module Shop
  class Application < Rails::Application
    config.load_defaults 7.2
    config.root = Dir.pwd
    config.eager_load = true
    config.enable_reloading = false
    config.secret_key_base = "shop" * 16
    config.logger = Logger.new($stderr, level: :warn)
    config.log_level = :warn
    config.hosts.clear
    config.yjit = false # Left to the interpreter's flags.
    config.active_job.queue_adapter = defined?(Sidekiq) ? :sidekiq : :inline
    class_eval(ENV.fetch("SHOP_CONFIG", ""), "SHOP_CONFIG")
  end

  Product = Struct.new(:id, :name, :cents, :tags)

  # Stands in for the models and their database.
  module Catalog
    WORDS = %w[walnut linen copper wool slate cedar lamp chair kettle blanket shelf clock].freeze

    def self.query(seconds) = sleep(seconds)

    def self.products(count)
      Array.new(count) do |id|
        name = "#{WORDS[id % 6]} #{WORDS[6 + (id / 6 % 6)]}"
        Product.new(id, name, 499 + (id * 7919 % 20_000), WORDS.rotate(id)[0, 3])
      end
    end

    def self.compute(seconds) = Work.spin(seconds)
  end
end

Shop::Application.initialize!

class ApplicationController < ActionController::Base
  prepend_view_path File.join(__dir__, "views")

  private

  def seconds(name, default) = params.fetch(name, default).to_f / 1000
end

class ProductsController < ApplicationController
  # A page as real apps make them: a query, then templates and helpers. ?count= sets its size.
  def index
    Shop::Catalog.query(seconds(:wait, 2))
    @products = Shop::Catalog.products(params.fetch(:count, 40).to_i).sort_by(&:cents)
  end

  def show = render(json: Shop::Catalog.products(50).fetch(params[:id].to_i).to_h)
end

# Work of a known size: ?cpu= and ?wait= are in milliseconds.
class WorkController < ApplicationController
  def pack = work
  def ship = work
  def crash = raise("out of stock")

  private

  def work
    Shop::Catalog.compute(seconds(:cpu, 10))
    Shop::Catalog.query(seconds(:wait, 10))
    render plain: Process.pid.to_s
  end
end

class FeedController < ApplicationController
  include ActionController::Live

  def show
    3.times do |index|
      Shop::Catalog.compute(seconds(:cpu, 10))
      response.stream.write("#{index}\n")
    end
  ensure
    response.stream.close
  end
end

class InvoiceJob < ActiveJob::Base
  def perform(done_file = nil)
    Shop::Catalog.compute(0.05)
    File.write(done_file, "") if done_file
  end
end

Shop::Application.routes.draw do
  resources :products, only: %i[index show]
  %w[pack ship crash].each { |action| get "work/#{action}", to: "work##{action}" }
  get "feed", to: "feed#show"
end
