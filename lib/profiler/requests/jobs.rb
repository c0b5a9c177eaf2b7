# frozen_string_literal: true

require_relative "request_profiler"

module Profiler
  # Labels every job with its class, and profiles chosen ones as the middleware does requests.
  class Jobs
    # What `profile_if` is called with.
    Job = Struct.new(:class_name, :queue, :arguments, keyword_init: true)

    class << self
      # The instance that Active Job's work goes through, once the Railtie has made it.
      attr_accessor :active_job
    end

    def initialize(options)
      @profiler = RequestProfiler.new(options)
    end

    # Runs the block as the job. One that is not `queued` is part of its caller's work, and keeps that endpoint.
    def perform(job, asked:, queued: true, &work)
      name = job.class_name
      watch = nil #: Watch?
      Profiler.with_labels(queued ? { job: name, endpoint: name } : { job: name }) do
        event = Event.start(:job) if queued # Before its own recording, which needs no count of one.
        Thread.handle_interrupt(UNINTERRUPTED) { watch = @profiler.watch(name) { name } } if watch?
        asked || @profiler.choose?(job) ? record(name, asked, watch, &work) : yield
      ensure
        watch&.stop
        event&.finish(name)
      end
    end

    private

    # One that runs inside a request or another job is stuck when that is.
    def watch? = @profiler.watches? && !Watch.here?

    # The file is written before the job returns: no client waits, and a runner that forks for each job
    # leaves through exit!, which would lose a queue.
    def record(name, asked, watch)
      timed = nil #: RequestProfiler::TimedRecording?
      Thread.handle_interrupt(UNINTERRUPTED) do
        (timed = @profiler.start(asked: asked))&.then { |started| watch&.recorded(started, name) }
      end
      yield
    ensure
      Thread.handle_interrupt(UNINTERRUPTED) do
        watch&.finish
        timed&.then { |started| @profiler.finish(started, name, wait: true) }
      end
    end
  end
  private_constant :Jobs
end
