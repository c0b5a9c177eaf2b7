# frozen_string_literal: true

module Profiler
  class Middleware
    # One request, from the call until its body is closed: its label scope and, if it was chosen, its recording.
    #
    # A Timeout or Thread#raise waits while this class works. Otherwise it could leave a recording running, or be taken
    # for a fault of ours and logged.
    class Request
      ENV_KEY = "profiler.request"
      # An app sets this in the env to have no profile kept of the request, as Browser does.
      DISCARD = "profiler.discard"
      HIJACK = "rack.hijack"

      # Recorded requests whose body was collected unclosed. A finalizer may not take a lock, so it leaves them here.
      DROPPED = [] # rubocop:disable Style/MutableConstant

      def initialize(env, profiler, endpoints)
        @env = env
        @profiler = profiler
        @endpoints = endpoints
        @labels = Endpoints::UNKNOWN
        @scope = @timed = @complaint = @root_span = @event = @watch = nil
        @busy = true
      end

      def start(env, trigger)
        asked = guarded do
          finish_abandoned
          env[ENV_KEY] = Thread.current[:profiler_request] = self
          (@scope = Scope.new(@labels)).open
          @event = Event.start(:request) # Before its own recording, which needs no count of one.
          watch(env) if @profiler.watches?
          trigger.asked?(env)
        end
        return unless asked || @profiler.choose?(env)

        guarded do
          overrides = trigger.options(env) { |complaint| @complaint = complaint } if asked
          @root_span = Tracing.root_labels if defined?(Tracing)
          @timed = @profiler.start(asked: asked, overrides: overrides)
          @timed&.then { |timed| timed.queue_ns = QueueTime.of(env, timed.time) }
          tell_watch
        end
      end

      # Called as soon as Rails has routed, so that a flush in mid-request has the endpoint too.
      def routed(controller, action)
        guarded { label(@endpoints.action(controller, action)) if @labels.equal?(Endpoints::UNKNOWN) }
      end

      # Is given the labels of a tracer's root span. The first one names the file, if nothing else does.
      def traced(labels)
        @root_span = labels if @root_span.nil?
      end

      # The app's response, with our headers and a body that tells when it is done.
      def respond(response)
        status, headers, body = response
        # After a full hijack the server ignores the response. Puma refuses a -1 that has anything in it.
        return response.tap { finish } if status == -1

        guarded do
          timed = wanted_recording
          hijack = headers[HIJACK] if headers.is_a?(Hash)
          headers = annotate(headers, timed) if timed
          next [status, headers.merge(HIJACK => follow(hijack)), Body.new(body, self)] if hijack
          next [status, headers, follow(body)] unless body.instance_of?(Array)

          close
          timed ? [status, headers, body] : response
        end || response.tap { finish }
      end

      # Runs the body's own code, which may make a request of its own.
      def streaming
        busy = @busy
        @busy = true
        @watch&.start unless busy
        yield
      ensure
        @watch&.stop unless busy
        @busy = busy
      end

      def abandon = @busy || finish

      # Any thread may call this, any number of times.
      def finish = guarded { close }

      # The server will get no response, so it cannot close the body of one that the app did return.
      def cancel(response)
        finish
        body = response[2] if response.is_a?(Array)
        body.close if body.respond_to?(:close)
      end

      # It is in the env, which error pages print.
      def inspect = "#<#{self.class}>"

      private

      def guarded
        Thread.handle_interrupt(UNINTERRUPTED) do
          yield
        rescue *Log::FAULTS => e
          @profiler.log.guard("follow a request") { raise e }
        end
      end

      # A middleware further out may raise or drop a body, and never close it.
      def finish_abandoned
        Thread.current[:profiler_request]&.abandon
        DROPPED.pop&.finish until DROPPED.empty?
      end

      def watch(env)
        title = "#{env["REQUEST_METHOD"]} #{env["SCRIPT_NAME"].to_s.b}#{env["PATH_INFO"].to_s.b}"
        @watch = @profiler.watch(title) { endpoint_so_far }
      end

      # A router's name becomes the label only at the end.
      def endpoint_so_far
        env = @env
        labels = @endpoints.named(env) || @endpoints.routed(env) if env && @scope&.endpoint.equal?(@labels[:endpoint])
        labels ? labels[:endpoint].to_s : @scope&.then { |scope| name(scope) }.to_s
      end

      def tell_watch = @timed&.then { |timed| @watch&.recorded(timed, @labels[:endpoint].to_s) }

      def follow(body)
        find_endpoint
        @busy = false
        @watch&.stop # Until the body runs. The server may never send it.
        Thread.current[:profiler_request] = self # The app may have made a request of its own.
        wrapped = Body.new(body, self)
        ObjectSpace.define_finalizer(wrapped, finalizer) if @timed
        wrapped
      end

      def finalizer = ->(_id) { DROPPED << self if @scope }

      def close
        scope = @scope
        return unless scope

        @watch&.finish
        timed = wanted_recording
        find_endpoint
        event = @event
        @scope = @timed = @event = @watch = nil
        event&.finish(name(scope))
        @profiler.finish(timed, name(scope)) if timed
      ensure
        scope&.close
      end

      def wanted_recording
        return @timed unless @timed && @env&.[](DISCARD)

        @watch&.forget_recording
        @timed&.then { |timed| @profiler.discard(timed) }
        @timed = nil
      end

      def name(scope)
        endpoint = scope.endpoint
        (endpoint.equal?(Endpoints::UNKNOWN[:endpoint]) ? @root_span&.endpoint || endpoint : endpoint).to_s
      end

      # Lets go of the env, since this object stays with its fiber until the next request.
      def find_endpoint
        env = @env
        @env = nil
        return unless env

        @profiler.log.guard("name a request") do
          label(@endpoints.named(env) || (@endpoints.routed(env) if @labels.equal?(Endpoints::UNKNOWN)))
        end
      end

      # An endpoint that the app has set with Profiler.label stays.
      def label(labels)
        scope = @scope
        return unless labels && scope && scope.endpoint.equal?(@labels[:endpoint])

        scope.update(@labels = labels)
        tell_watch if @watch&.running?
      end

      # Works on a copy, since the app may return one Hash for every request.
      def annotate(headers, timed)
        @profiler.log.guard("add response headers") do
          copy = headers.is_a?(Hash) ? headers.dup : headers.to_h
          copy["x-profile-id"] = @profiler.id(timed)
          copy["x-profile-error"] = @complaint if @complaint
          ServerTiming.add(copy, timed) if timed.asked
          copy
        end || headers
      end
    end
  end
end
