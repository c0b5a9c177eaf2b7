# frozen_string_literal: true

require_relative "../runtime/clock"
require_relative "../runtime/utf8"

module Profiler
  module Continuous
    # Turns a sample's labels into ones that Pyroscope takes. There, each distinct set of labels but span_id is
    # a series, of which a tenant has a few thousand, and one bad label gets the whole profile refused.
    class SeriesLabels
      FIXED = %w[__name__ service_name __delta__ pyroscope_spy].freeze
      MAX_LABELS = 30
      MAX_NAME_BYTES = 1024
      MAX_VALUE_BYTES = 2048

      # These have a value for each thread, process, request or class, or one for each pair of endpoints.
      LEFT_OUT = %w[thread_id thread_name fiber_id pid trace_id request_id job_id jid gvl_holder gvl_holder_endpoint
                    class].freeze

      # The first of these that holds 16 hex digits is sent as span_id.
      SPAN_KEYS = %w[local_root_span_id span_id profile_id].freeze

      # How many values a label may have in one window of seconds, and how many labels there may be.
      MAX_VALUES = Hash.new(200).update("endpoint" => 1000).freeze
      MAX_KEYS = 200
      WINDOW = 3600

      # Seconds of work after which the app's threads get a turn. Each turn can take a busy thread's whole timeslice.
      LONGEST_HOLD = 0.0005

      class << self
        # Valid on every version of the server. Names that start with two underscores are its own.
        def name_for(text) = utf8(text).gsub(/\W/, "_").sub(/\A(?:_+|(?=\d)|\z)/, "_")[0, MAX_NAME_BYTES].to_s

        def value(text) = utf8(text).byteslice(0, MAX_VALUE_BYTES).to_s.scrub("")

        private

        def utf8(text)
          return UTF8.scrub(text) if text.ascii_only? || text.encoding == Encoding::BINARY

          text.encode(Encoding::UTF_8, invalid: :replace, undef: :replace).scrub
        end
      end

      # `taken` are the names of the request's own labels.
      def initialize(taken, status)
        @left_out = SPAN_KEYS + LEFT_OUT + taken
        @room = MAX_LABELS - taken.size
        @status = status
        @seen = {}
        @window = nil
      end

      # Returns Tables that hold the new label sets, and for each of the source's sets the id of its new one.
      def rewrite(source)
        age
        @holding_since = Clock.now
        series = Tables.create
        series_ids = series.add_sets_without(source, @left_out)
        result = Tables.create
        bases = series.label_sets.map { |labels| passing_gvl { result.add_label_set(valid(labels)) } }
        [result, passing_gvl { result.add_sets_with_spans(source, SPAN_KEYS, series_ids.map { |id| bases.fetch(id) }) }]
      end

      private

      def passing_gvl
        result = yield
        if Clock.now - @holding_since > LONGEST_HOLD
          Thread.pass
          @holding_since = Clock.now
        end
        result
      end

      def age
        window = Clock.now.div(WINDOW)
        @seen = {} unless window == @window
        @window = window
      end

      def valid(labels)
        pairs = labels.to_h { |key, value| [SeriesLabels.name_for(key), SeriesLabels.value(value.to_s)] }
        kept = pairs.select { |name, text| !@left_out.include?(name) && admit?(name, text) }.to_a
        kept.size > @room ? trim(kept) : kept
      end

      def admit?(name, text)
        values = @seen[name] || (@seen[name] = {} if @seen.size < MAX_KEYS)
        return values[text] = true if values && (values.key?(text) || values.size < MAX_VALUES[name])

        @status.notice(:many_values, "the label #{name} has too many values to make a series of each, " \
                                     "so samples with a new one are sent without it")
        false
      end

      def trim(labels)
        @status.notice(:many_labels, "a series can have #{MAX_LABELS} labels, so some of a sample's are not sent")
        labels.sort_by { |name, _| [name == "endpoint" ? 0 : 1, name] }.first(@room)
      end
    end
    private_constant :SeriesLabels
  end
end
