# frozen_string_literal: true

require_relative "continuous_case"
require "net/http"

# Uploads to a real Pyroscope, and asks it what it stored. Defined only when PYROSCOPE_TEST_ADDRESS names one.
class RealServerTest < ContinuousCase
  ADDRESS = ENV.fetch("PYROSCOPE_TEST_ADDRESS", nil)
  TYPES = { "process_cpu:cpu:nanoseconds:cpu:nanoseconds" => "Object#spin",
            "wall:wall:nanoseconds:wall:nanoseconds" => "Object#spin",
            "memory:alloc_space:bytes:space:bytes" => "Object#hoard",
            "memory:inuse_space:bytes:space:bytes" => "Object#hoard" }.freeze

  (ADDRESS ? %i[push ingest] : []).each do |api|
    define_method(:"test_every_profile_type_can_be_queried_after_#{api}") do
      service = "profiler-test-#{Random.urandom(4).unpack1("H*")}"
      run_script(<<~RUBY, env: { "ADDRESS" => ADDRESS })
        def hoard = Array.new(20_000) { "x" * 100 }
        start(application_name: "#{service}", api: :#{api}, upload_every: 600, allocations: 10, heap: true)
        Profiler.with_labels(endpoint: "users#show") { $kept = hoard; spin(0.5) }
        3.times { GC.start }
        Continuous.stop
        report
      RUBY

      assert_equal [3, nil], reported.values_at(:sent, :last_error)
      TYPES.each do |type, method|
        assert 60.times.any? { names(service, type).include?(method) || !sleep(1) }, "#{type} has no #{method}"
      end
    end
  end

  private

  def names(service, type)
    now = Time.now.to_i * 1000
    query = { profileTypeID: type, labelSelector: %({service_name="#{service}",endpoint="users#show"}),
              start: now - 600_000, end: now + 60_000 }
    answer = Net::HTTP.post(URI("#{ADDRESS}/querier.v1.QuerierService/SelectMergeStacktraces"), JSON.generate(query),
                            "Content-Type" => "application/json")

    assert_equal "200", answer.code, answer.body
    JSON.parse(answer.body).dig("flamegraph", "names").to_a
  end
end
