# frozen_string_literal: true

require "test_helper"
require "support/fake_pyroscope"

# Runs scripts that upload to a FakePyroscope. No test passes if the fake saw a fault.
class ContinuousCase < ProfilerTest
  PRELUDE = <<~RUBY.freeze
    require #{WORK_FILE.dump}
    Continuous = Profiler::Continuous

    def start(**options)
      Continuous.start(application_name: "shop", server_address: ENV.fetch("ADDRESS"), upload_every: 0.1,
                       exit_wait: 30, **options)
    end

    def spin(seconds) = Work.spin(seconds)

    def wait_for(key, count = 1)
      sleep 0.01 until Continuous.status.fetch(key) >= count
    end

    def report(value = Continuous.status) = File.binwrite("report", Marshal.dump(value))
  RUBY

  def server(...) = @server ||= FakePyroscope.new(...)

  def teardown
    return unless @server

    @server.close

    assert_empty @server.faults
  end

  # Runs a script, which must succeed. Bundler is left out, since it would be most of each child's time.
  def run_script(code, env: {}, **options)
    flags = ENV.fetch("RUBYOPT", "").split.grep(/jit/).join(" ")
    assert_ruby(PRELUDE + code, env: { "ADDRESS" => server.address, "RUBYOPT" => flags, **env }, **options)
  end

  # What the script passed to `report`.
  def reported = Marshal.load(File.binread("#{dir}/report")) # rubocop:disable Security/MarshalLoad

  def wait_until
    6000.times { yield ? (return true) : sleep(0.01) }

    flunk "waited a minute"
  end

  # The sampler's totals follow the clock, but a tick's time goes whole to one side of a boundary.
  def assert_cpu(seconds, nanoseconds) = assert_in_delta(seconds, nanoseconds / 1e9, (seconds * 0.2) + 0.025)
end
