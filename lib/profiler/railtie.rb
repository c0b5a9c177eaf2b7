# frozen_string_literal: true

require "active_support"
require "active_support/ordered_options"
require "rails/railtie"
require_relative "../profiler" unless defined?(Profiler::VERSION)
require_relative "requests/jobs"
require_relative "middleware"
require_relative "sidekiq_middleware"

module Profiler
  # Wires the middleware, the job hooks and the rake tasks into a Rails app, from `config.profiler`.
  class Railtie < Rails::Railtie
    # `config.profiler` as the middleware's options. They are read when the stack is built, which is after
    # config/initializers has run.
    class Settings
      SWITCHES = %i[enabled listen continuous jobs].freeze
      REQUESTS_ONLY = %i[profile_if fraction slower_than secret].freeze

      def initialize(app)
        @app = app
      end

      def to_hash
        options = { directory: "tmp/profiles", logger: Rails.logger }.merge(given.except(*SWITCHES).compact)
        options.merge(directory: @app.root.join(options[:directory]))
      end

      def for_jobs
        options = to_hash.except(*REQUESTS_ONLY).merge(given[:jobs].to_h.compact)
        options.merge(directory: @app.root.join(options[:directory]))
      end

      # Keeps the secret out of whatever prints the middleware stack.
      def inspect = "config.profiler"

      private

      def given = @app.config.profiler.to_h
    end

    # Names the endpoint as soon as it is known.
    module Controller
      private

      def process_action(...)
        request.env["profiler.request"]&.routed(controller_path, action_name)
        super
      end
    end

    # Carries `set(profiler: true)` through the queue.
    module Job
      def set(options = {})
        @profiler_asked = true if options[:profiler]
        super
      end

      def serialize = @profiler_asked ? super.merge("profiler" => true) : super

      def deserialize(data)
        @profiler_asked = data["profiler"] == true
        super
      end

      private

      def perform_with_profiler(&)
        jobs = Jobs.active_job
        return yield unless jobs

        job = Jobs::Job.new(class_name: self.class.name.to_s, queue: queue_name, arguments: arguments)
        jobs.perform(job, asked: @profiler_asked, queued: !enqueued_at.nil?, &)
      end
    end
    private_constant :Settings, :Controller, :Job

    config.profiler = ActiveSupport::OrderedOptions.new
    config.profiler.enabled = true
    config.profiler.jobs = ActiveSupport::OrderedOptions.new

    initializer "profiler.hooks" do |app|
      next unless app.config.profiler.enabled

      app.middleware.unshift(Middleware, Settings.new(app))
      ActiveSupport.on_load(:action_controller) { |base| base.include(Controller) }
      ActiveSupport.on_load(:active_job) do |base|
        base.prepend(Job).around_perform(:perform_with_profiler, prepend: true)
      end
    end

    config.after_initialize do |app|
      settings = app.config.profiler
      next unless settings.enabled

      options = Settings.new(app).for_jobs
      Jobs.active_job = Jobs.new(options)
      if defined?(::Sidekiq) && ::Sidekiq.respond_to?(:configure_server)
        ::Sidekiq.configure_server do |sidekiq|
          sidekiq.server_middleware do |chain|
            chain.prepend(SidekiqMiddleware, options) unless chain.exists?(SidekiqMiddleware)
          end
        end
      end

      begin
        Continuous.start(**settings.continuous.to_h) if settings.continuous
      rescue Error => e
        Log.new(options[:logger]).once(:continuous, "could not start continuous profiling: #{e.message}")
      end
      Log.new(options[:logger]).guard("listen") { Profiler.listen } if settings.listen
    end

    rake_tasks do |app|
      RakeTask.new { |task| task.directory = Settings.new(app).to_hash[:directory] }
    end
  end
end
