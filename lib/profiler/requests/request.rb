# frozen_string_literal: true

module Profiler
  class Middleware
    # One request, from the call until its body is closed: its label scope and, if it was chosen, its recording.
    class Request
      ENV_KEY = "profiler.request"
      TIMINGS = { running: "cpu", blocked: "blocked", gvl_wait: "gvl_wait", gc: "gc" }.freeze

      # True while the body is at work, which may include a request of its own.
      attr_writer :streaming

      def initialize(env, profiler, endpoints)
        @env = env
        @profiler = profiler
        @endpoints = endpoints
        @labels = Endpoints::UNKNOWN
        @scope = @timed = @complaint = nil
        @streaming = false
      end

      def start(env, trigger)
        # An outer middleware that raises or drops a body never closes it. That request ends here at the latest.
        Thread.current[:profiler_unclosed_request]&.abandon
        env[ENV_KEY] = self
        (@scope = Scope.new(@labels)).open
        if trigger.asked?(env)
          overrides = trigger.options(env) { |complaint| @complaint = complaint }
          @timed = @profiler.start(asked: true, overrides: overrides)
        elsif @profiler.choose?(env)
          @timed = @profiler.start
        end
      rescue *Log::FAULTS => e
        report(e)
      end

      # Called as soon as Rails has routed, so that a flush in mid-request has the endpoint too.
      def routed(controller, action)
        label(@endpoints.action(controller, action)) if @labels.equal?(Endpoints::UNKNOWN)
      rescue *Log::FAULTS => e
        report(e)
      end

      # The app's response, with our headers and a body that tells when it is done.
      def respond(response)
        status, headers, body = response
        timed = @timed
        headers = annotate(headers, timed) if timed
        if body.instance_of?(Array)
          finish
          return timed ? [status, headers, body] : response
        end
        find_endpoint
        Thread.current[:profiler_unclosed_request] = self
        [status, headers, Body.new(body, self)]
      end

      def abandon = @streaming || finish

      # Any thread may call this, any number of times.
      def finish
        scope = @scope
        return unless scope

        find_endpoint
        timed = @timed
        @scope = @timed = nil
        @profiler.finish(timed, scope.endpoint.to_s) if timed
        scope.close
      rescue *Log::FAULTS => e
        report(e)
      end

      # It is in the env, which error pages print.
      def inspect = "#<#{self.class}>"

      private

      # Lets go of the env, since this object stays with its fiber until the next request.
      def find_endpoint
        env = @env
        @env = nil
        label(@endpoints.named(env) || (@endpoints.routed(env) if @labels.equal?(Endpoints::UNKNOWN))) if env
      rescue *Log::FAULTS => e
        report(e)
      end

      # An endpoint that the app has set with Profiler.label stays.
      def label(labels)
        scope = @scope
        return unless labels && scope && scope.endpoint.equal?(@labels[:endpoint])

        scope.update(@labels = labels)
      end

      # Works on a copy, since the app may return one Hash for every request.
      def annotate(headers, timed)
        @profiler.log.guard("add response headers") do
          copy = headers.is_a?(Hash) ? headers.dup : headers.to_h
          copy["x-profile-id"] = timed.id
          copy["x-profile-error"] = @complaint if @complaint
          add_timing(copy, timed.recording.totals) if timed.asked
          copy
        end || headers
      end

      def add_timing(headers, totals)
        ours = TIMINGS.map { |state, name| format("%<name>s;dur=%<ms>.2f", name: name, ms: totals.fetch(state) / 1e6) }
        key = headers.each_key.find { |name| name.to_s.casecmp?("server-timing") } || "server-timing"
        headers[key] = [*headers[key], *ours].reject(&:empty?).join(", ")
      end

      def report(error) = @profiler.log.guard("follow a request") { raise error }
    end
  end
end
