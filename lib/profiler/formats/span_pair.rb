# frozen_string_literal: true

require_relative "../reporter"
require_relative "span_reader"

module Profiler
  # A span and an earlier one, as the sides of a diff. The earlier is scaled to the later's length.
  class SpanPair
    attr_reader :before, :after, :scale

    # What was typed, as the `against` of .new. Errors call it `name`.
    def self.against(text, name)
      TypedTime.length(text) || TimeFilter.at(text, name) if text
    end

    # `against` is a length in nanoseconds that ends where the span begins, or a TimeFilter. With none, the spans are
    # equally long. `base` is the SpanReader for that side. The other options are those of SpanReader#read.
    def initialize(reader, span, against: nil, base: reader, notes: [], **options)
      later = reader.read(span, **options)
      earlier = base.read(earlier_span(reader, base, span, against), beside: span, **options)
      @before = earlier.profile(notes: against.is_a?(TimeFilter) ? against.notes : [])
      @after = later.profile(notes:)
      @scale = scale_of(base.length(earlier), reader.length(later))
    end

    private

    def earlier_span(reader, base, span, against)
      if against.is_a?(TimeFilter)
        return against.span { base.covered.then { |all| TimeSpan.new(all.from, [all.to, span.from - 1].min) } }
      end
      raise TypedTime::Refusal, "there is no time before a span with no start" if span.from == TimeSpan::FIRST

      span.before(against || ((span.to == TimeSpan::LAST ? reader.covered.to : span.to) - span.from))
    end

    def scale_of(was, now)
      before, after = [was, now].map { |nanos| Reporter::Amounts.text(nanos, "nanoseconds") }
      note = "Scaled by length: before is #{before}, shown as if it were #{after}"
      Reporter::Scale.new([was.fdiv(now), 1], note:)
    end
  end
  private_constant :SpanPair
end
