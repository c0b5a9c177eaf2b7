# frozen_string_literal: true

require_relative "continuous_case"

class ContinuousSettingsTest < ContinuousCase
  Settings = Profiler::Continuous.const_get(:Settings)

  BAD = {
    { application_name: " " } => /application_name is required/,
    { server_address: "localhost:4040" } => /server_address must be an http or https URL/,
    { server_address: "ftp://me:hunter2@host" } => /server_address must be/,
    { server_address: "http://host/?key=hunter2" } => /with no query/,
    { server_address: "http://host", directory: "tmp" } => /not both/,
    { upload_every: 0 } => /upload_every must be a positive number of seconds/,
    { upload_every: Float::NAN } => /upload_every must be/,
    { upload_every: 10_000 } => /at most 1800 seconds/,
    { api: :otlp } => /api must be :push or :ingest/,
    { tags: "a=b" } => /tags must be a Hash/,
    { tags: (1..25).to_h { |index| [index, index] } } => /at most 24 entries/,
    { tenant_id: "a b" } => /tenant_id must be/,
    { basic_auth_password: ["hunter2"] } => /basic_auth_password must be a String/,
    { http_headers: { "X-Key" => "hunter2\r\nHost: other" } } => /X-Key in http_headers has a control character/,
    { http_headers: { "X-Key: hunter2" => "" } } => /a name that HTTP does not allow/,
    { ca_file: "/nonexistent.pem" } => /ca_file cannot be read/,
    { out: "a.pb.gz" } => /give directory/,
    { labels: { state: 1 } } => /sets the label :state itself/,
    { interval: 1 } => /interval must be/,
    { sample_rate: 100 } => /unknown option :sample_rate; the options are application_name, .*interval/
  }.freeze

  def test_a_bad_option_is_named_and_no_credential_is_shown
    BAD.each do |options, pattern|
      error = assert_raises(ArgumentError, options.inspect) { Settings.new({ application_name: "shop", **options }) }

      assert_match pattern, error.message
      refute_includes error.full_message, "hunter2"
    end
  end

  def test_defaults
    settings = Settings.new({ application_name: :shop, tenant_id: "", basic_auth_username: nil })

    assert_equal ["http://localhost:4040", {}, 10, :push, 10_000],
                 [settings.address, settings.headers, settings.upload_every, settings.api,
                  settings.recording[:interval]]
  end

  def test_variables_as_people_write_them
    settings = Settings.from_env(
      "PROFILER_APPLICATION_NAME" => " shop\r", "PROFILER_SERVER_ADDRESS" => "HTTPS://me:p@ss@[::1]:4040/a//\n",
      "PROFILER_TAGS" => "env=prod, region = eu", "PROFILER_HTTP_HEADERS" => "X-Key=a=b", "PROFILER_API" => "Ingest",
      "PROFILER_UPLOAD_EVERY" => "2.5s", "PROFILER_MAX_BYTES" => "1 MiB", "PROFILER_TENANT_ID" => "",
      "PROFILER_HEAP" => "1", "PROFILER_OUT" => "other.pb.gz"
    )

    assert_equal ["shop", "HTTPS://[::1]:4040/a", :ingest, 2.5, 1 << 20, { "env" => "prod", "region" => "eu" }, true],
                 [settings.application_name, settings.address, settings.api, settings.upload_every, settings.max_bytes,
                  settings.tags, settings.recording[:heap]]
    assert_equal({ "Authorization" => "Basic #{["me:p@ss"].pack("m0")}", "X-Key" => "a=b" }, settings.headers)
  end

  def test_every_time_and_size_takes_units
    settings = Settings.from_env(
      "PROFILER_APPLICATION_NAME" => "shop", "PROFILER_UPLOAD_EVERY" => "1m 30s", "PROFILER_TIMEOUT" => "250MS",
      "PROFILER_EXIT_WAIT" => "3", "PROFILER_MAX_AGE" => "24h", "PROFILER_MAX_BYTES" => "1.5GB",
      "PROFILER_INTERVAL" => "20ms", "PROFILER_MAX_QUEUE" => "1_000"
    )

    assert_equal [90, 0.25, 3, 86_400, 3 << 29, 20_000, 1000],
                 [settings.upload_every, settings.timeout, settings.exit_wait, settings.max_age, settings.max_bytes,
                  settings.recording[:interval], settings.max_queue]
    { "PROFILER_MAX_AGE" => "1 fortnight", "PROFILER_MAX_BYTES" => "0", "PROFILER_TAGS" => "a" }.each do |name, text|
      assert_match(/\A#{name} must be .*, not "#{text}"/,
                   assert_raises(ArgumentError) { Settings.from_env(name => text) }.message)
    end
  end

  def test_a_bad_variable_is_named
    error = assert_raises(ArgumentError) { Settings.from_env("PROFILER_HTTP_HEADERS" => "X-Key: hunter2") }

    assert_match(/\APROFILER_HTTP_HEADERS must be a Hash/, error.message)
    refute_includes error.full_message, "hunter2"
  end

  def test_a_start_that_fails_says_so_and_leaves_nothing_running
    run_script(<<~RUBY)
      File.write("file", "")
      before = Continuous.status
      error = (Continuous.start(directory: "file/profiles") rescue $!)
      report [before, error.class.name, Continuous.status, Thread.list.size]
    RUBY
    before, error, after, threads = reported

    assert_equal [false, 0, nil], before.values_at(:running, :sent, :last_error)
    assert_equal ["Profiler::Error", false, 1], [error, after[:running], threads]
    assert_match(%r{could not start: profiles cannot be written to .*file/profiles}, after[:last_error])
  end
end
