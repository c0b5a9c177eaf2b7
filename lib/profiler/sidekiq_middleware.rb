# frozen_string_literal: true

require_relative "requests/jobs"

module Profiler
  # Sidekiq server middleware that labels every job with its class, and profiles chosen jobs into a folder.
  #
  #   Sidekiq.configure_server do |config|
  #     config.server_middleware { |chain| chain.add Profiler::SidekiqMiddleware, fraction: 0.01 }
  #   end
  #   InvoiceJob.set(profiler: true).perform_async
  class SidekiqMiddleware
    # Sidekiq builds its middleware anew for each job, from the same arguments.
    SHARED = {} # rubocop:disable Style/MutableConstant
    LOCK = Mutex.new
    private_constant :SHARED, :LOCK

    def initialize(options = {})
      @jobs = LOCK.synchronize { SHARED.fetch(options) { SHARED[options.dup] = build(options) } }
    end

    def call(_instance, payload, queue, &)
      jobs = @jobs
      wrapped = payload["wrapped"]
      asked = payload["profiler"] == true
      return yield if jobs.nil? || (wrapped && Jobs.active_job && !asked)

      arguments = wrapped ? payload.dig("args", 0, "arguments") : payload["args"]
      job = Jobs::Job.new(class_name: (wrapped || payload["class"]).to_s, queue: queue, arguments: arguments)
      jobs.perform(job, asked: asked, &)
    end

    private

    # There is no earlier time to refuse a bad option, and to raise here would fail every job.
    def build(options)
      Thread.handle_interrupt(UNINTERRUPTED) do
        Log.new.guard("set up the Sidekiq middleware") { Jobs.new(options.to_hash) }
      end
    end
  end
end
