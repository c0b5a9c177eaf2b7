# frozen_string_literal: true

require_relative "series_labels"

module Profiler
  module Continuous
    # Wraps a pprof file in a request for one of Pyroscope's two APIs.
    class Protocol
      Request = Struct.new(:path, :type, :body)

      # Not "rbspy", for which /ingest puts the file's path in front of every method's name.
      SPY = "ruby"

      def initialize(settings)
        @api = settings.api
        @service = SeriesLabels.value(settings.application_name.to_s)
        @tags = settings.tags
      end

      # The labels that every series has, whatever its samples add.
      def label_names = SeriesLabels::FIXED + @tags.keys

      def request(part) = @api == :push ? push(part) : ingest(part)

      private

      # Without __delta__, older servers take allocations for running totals, and subtract each from the next.
      def push(part)
        labels = { "__name__" => part.name, "service_name" => @service, "__delta__" => "false",
                   "pyroscope_spy" => SPY, **@tags }
        pairs = labels.map { |name, value| field(1, field(1, name) + field(2, value)) }
        series = pairs.join + field(2, field(1, part.pprof))
        Request.new("/push.v1.PusherService/Push", "application/proto", field(1, series))
      end

      # A protobuf field that holds bytes or a message: its tag, its length as a varint, and then those.
      def field(number, bytes)
        *low, high = bytes.bytesize.digits(128)
        [(number << 3) | 2, *low.map { |digit| digit | 128 }, high].pack("C*") << bytes.b
      end

      # The name's grammar has no escapes, so what it cannot hold is replaced.
      def ingest(part)
        tags = @tags.map { |name, value| "#{name}=#{value.tr(",{}", "_")}" }
        name = "#{@service.gsub(%r{[^\w./-]}, "_")}{#{tags.join(",")}}"
        query = { name:, from: part.time.floor, until: (part.time + part.duration).ceil, format: "pprof", spyName: SPY }
        Request.new("/ingest?#{query.map { |key, value| "#{key}=#{escape(value.to_s)}" }.join("&")}",
                    "application/octet-stream", part.pprof)
      end

      def escape(text) = text.b.gsub(/[^\w.-]/) { |byte| format("%%%02X", byte.ord) }
    end
    private_constant :Protocol
  end
end
