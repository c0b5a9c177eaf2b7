# frozen_string_literal: true

require_relative "pprof"

# What Pyroscope asks of an upload, at its default limits and on the strictest of its versions 1 and 2.
# Unlike the real server, this also refuses what that would take with a 200 and then cut, drop or misfile.
module PyroscopeRules
  class Refused < StandardError; end

  Upload = Struct.new(:labels, :pprof, :bytes) do
    def name = labels.fetch("__name__")
    def series = pprof.samples.map { |sample| labels.merge(sample.labels.except("span_id")) }.uniq
    def profile_types = pprof.types.map { |type| [name, *type, *pprof.period_type].join(":") }
  end

  # The ones that Grafana offers.
  PROFILE_TYPES = %w[process_cpu:cpu:nanoseconds:cpu:nanoseconds process_cpu:samples:count:cpu:nanoseconds
                     wall:wall:nanoseconds:wall:nanoseconds
                     memory:alloc_objects:count:space:bytes memory:alloc_space:bytes:space:bytes
                     memory:inuse_objects:count:space:bytes memory:inuse_space:bytes:space:bytes].freeze

  class << self
    def check(condition, message) = condition || raise(Refused, message)

    def push(headers, body)
      check headers["content-type"] == "application/proto", "not a Connect content type"
      check !headers.key?("content-encoding"), "the request's body is not compressed"
      all = messages(Pprof::Wire.fields(body), 1)
      check all.any? && all.all? { |series| series[2].any? }, "no profiles received"
      all.flat_map do |series|
        pairs = messages(series, 1).map { |pair| [1, 2].map { |field| pair[field].join.force_encoding("UTF-8") } }
        messages(series, 2).map { |sample| upload(unique(pairs), sample[1].join) }
      end
    end

    def ingest(query, body)
      check query["format"] == "pprof", "a raw body is read as folded text"
      check !%w[rbspy pyspy scripting dotnetspy].include?(query["spyName"]), "this spyName gets functions renamed"
      check query.values_at("from", "until").all?(/\A\d{10}\z/), "from and until are not whole seconds"
      match = %r{\A([\w./-]+)(?:\{([^\}]*)\})?\z}.match(query["name"])
      check match, "malformed name"
      tags = match[2].to_s.split(",").map { |tag| tag.split("=", 2) }
      check tags.all? { |key, value| value && key.match?(/\A(?!__)[\w.]+\z/) }, "a tag would be refused or lost"
      upload({ "__name__" => guess_name(Pprof.new(body).types.keys), "__delta__" => "false", "service_name" => match[1],
               "pyroscope_spy" => query.fetch("spyName", "unknown"), **unique(tags) }, body)
    end

    private

    def messages(fields, number) = fields[number].map { |bytes| Pprof::Wire.fields(bytes) }
    def unique(pairs) = pairs.to_h.tap { |labels| check labels.size == pairs.size, "duplicate label names" }

    def guess_name(types)
      return "wall" if types.include?("wall")

      guesses = types.filter_map do |type|
        { /cpu|\Asamples\z/ => "process_cpu", /alloc_|inuse_/ => "memory" }.find { |pattern, _| pattern.match?(type) }
      end
      guesses.first&.last || types.last
    end

    def upload(labels, bytes)
      size = bytes.start_with?("\x1f\x8b".b) ? Zlib.gunzip(bytes).bytesize : bytes.bytesize
      check size + labels.flatten.sum(&:bytesize) <= 2 << 20, "larger than the rate limit's burst"
      check labels["service_name"].to_s != "", "filed under unknown_service"
      Upload.new(labels, Pprof.new(bytes), size).tap do |upload|
        check_types(upload)
        check_profile(upload.pprof)
        upload.pprof.samples.each { |sample| check_sample(sample, labels) }
      end
    end

    def check_types(upload)
      unknown = upload.profile_types - PROFILE_TYPES
      check upload.profile_types.any? && unknown.empty?, "Grafana does not show #{unknown}"
      check upload.name != "memory" || upload.labels["__delta__"] == "false", "read as running totals"
    end

    def check_profile(pprof)
      check (-3600..600).cover?((pprof.time_nanos / 1e9) - Time.now.to_f), "outside the ingestion window"
      check pprof.samples.size.between?(1, 16_000), "#{pprof.samples.size} samples"
      check pprof.strings.all? { |text| text.bytesize <= 65_535 }, "a string would be cut"
      pprof.fields[4].each do |bytes|
        location = Pprof::Wire.fields(bytes)
        check location[4].any? || location[3].any?(&:positive?), "a location has neither lines nor an address"
      end
    end

    def check_sample(sample, request_labels)
      check sample.amounts.values.any?(&:positive?), "a sample is all zeros"
      check Pprof::Wire.numbers(sample.fields[1]).size <= 1000, "a stack would lose its leaf end"
      check sample.fields.select { |_, values| values.any? }.keys.all?(1..3), "a sample has fields that are not stored"
      check sample.labels.values.all?(String), "a numeric or empty label would be dropped"
      check sample.labels.fetch("span_id", "0" * 16).match?(/\A\h{16}\z/), "span_id would be ignored"
      check !sample.labels.keys.intersect?(request_labels.keys), "a sample's label would be overridden"
      check sample.labels.keys.none?(/\A__/), "a sample has a reserved label"
      check_series(request_labels.merge(sample.labels.except("span_id")))
    end

    def check_series(labels)
      check labels.size <= 30, "#{labels.size} labels in a series"
      labels.each do |name, value|
        check name.match?(/\A[A-Za-z_]\w{0,1023}\z/), "invalid label name #{name.inspect}"
        check value.valid_encoding? && value.bytesize.between?(1, 2048), "invalid value of #{name}"
      end
    end
  end
end
