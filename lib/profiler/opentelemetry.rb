# frozen_string_literal: true

require "opentelemetry/sdk"
require_relative "../profiler"
require_relative "runtime/wrap"

module Profiler
  # Links each span to its local root. It is added to the global tracer provider for you; add one to any other.
  class SpanProcessor
    # Grafana goes from a span to the samples whose span id is this attribute's value.
    PROFILE_ID = "pyroscope.profile.id"
    private_constant :PROFILE_ID

    def on_start(span, parent_context)
      span.profiler_root = OpenTelemetry::Trace.current_span(parent_context).profiler_root || begin_root(span)
    end

    def on_finish(_span) = nil
    def force_flush(**_options) = OpenTelemetry::SDK::Trace::Export::SUCCESS
    def shutdown(**_options) = OpenTelemetry::SDK::Trace::Export::SUCCESS

    private

    def begin_root(span)
      id = span.context.hex_span_id
      span.set_attribute(PROFILE_ID, id)
      labels = span.profiler_labels = Scope.new(local_root_span_id: id, endpoint: span.name)
      Thread.current[:profiler_request]&.traced(labels) unless %i[client producer].include?(span.kind)
      labels
    end
  end

  # What OpenTelemetry has no hook for. A span's id is kept as it is, and becomes text only if it is sampled.
  module Tracing
    # The scope with the labels of a recorded span's local root, which that root alone has as `profiler_labels`.
    module Root
      attr_accessor :profiler_root, :profiler_labels
    end

    # Frameworks rename the root span once they have routed the request.
    module Renaming
      def name=(name)
        self.unprofiled_name = name
        profiler_labels&.update(endpoint: self.name)
      end
    end

    # Every way of making a span the active one goes through these.
    module Activation
      def attach(context)
        span = OpenTelemetry::Trace.current_span(context)
        root = span.profiler_root
        Scope.enter_span(root && span.context.span_id, root)
        unprofiled_attach(context)
      end

      def detach(token)
        Scope.leave_span
        unprofiled_detach(token)
      end

      def clear
        nil while Scope.leave_span
        unprofiled_clear
      end
    end

    # Adding a processor inside SDK.configure would turn off the exporters that variables choose.
    module Provider
      def tracer_provider=(provider)
        self.unprofiled_tracer_provider = provider
        Tracing.watch(provider)
      end
    end

    def self.root_labels = OpenTelemetry::Trace.current_span.profiler_root

    def self.watch(provider)
      provider.add_span_processor(SpanProcessor.new) if provider.respond_to?(:add_span_processor)
    end

    OpenTelemetry::Trace::Span.include(Root)
    Wrap.install(OpenTelemetry::SDK::Trace::Span, Renaming)
    Wrap.install(OpenTelemetry::Context.singleton_class, Activation)
    Wrap.install(OpenTelemetry.singleton_class, Provider)
    watch(OpenTelemetry.tracer_provider)
  end
  private_constant :Tracing
end
