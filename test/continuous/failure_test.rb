# frozen_string_literal: true

require_relative "continuous_case"

class FailureTest < ContinuousCase
  parallelize_me!

  def test_a_refusal_is_logged_once_and_not_retried
    server { [401, JSON.generate(code: "unauthenticated", message: "no org id")] }
    result = run_script(<<~RUBY)
      start(basic_auth_username: "7", basic_auth_password: "hunter2")
      wait_for :failed, 4
      Continuous.stop
      report
    RUBY

    assert_match(/\Aprofiler: could not upload a profile to #{server.address}: HTTP 401 no org id\n\z/, result.err)
    assert_equal [0, server.requests.size], reported.values_at(:sent, :failed)
    assert_includes reported[:last_error], "no org id"
    assert_equal "Basic NzpodW50ZXIy", server.requests.last.headers["authorization"]
  end

  def test_credentials_that_a_server_repeats_are_not_shown
    server { |request| [403, "\e[31m\xFF hunter/2 sesame #{request.headers.values.join("\n")}".b] }
    result = run_script(<<~RUBY, env: { "ADDRESS" => server.address.sub("//", "//user:hunter%2F2@") })
      start(http_headers: { "X-Key" => "Bearer sesame" }, logger: Class.new { def warn(line) = puts(line) }.new)
      wait_for :failed
      p Continuous.status, Continuous.instance_variable_get(:@agent)
    RUBY

    assert_equal "", result.err
    assert_includes result.out, "HTTP 403"
    refute_match(/hunter|sesame|#{["user:hunter/2"].pack("m0")}|\e/, result.out)
  end

  def test_what_may_pass_is_retried_and_stored_once
    answers = [429, 500, :reset, nil, 503, 408]
    server { answers.shift }
    run_script("start; spin(0.2); wait_for :sent, 3; Continuous.stop; report")

    assert_equal [server.uploads.size, 0, 0], reported.values_at(:sent, :failed, :dropped)
    assert_equal 1, server.requests.first(4).uniq(&:body).size
    assert_cpu 0.2, server.total(:cpu, under: "Object#spin")
  end

  def test_retries_are_bounded
    server { |request| 500 if request.body == server.requests.first.body }
    run_script("start; wait_for :sent; Continuous.stop; report")

    assert_equal(5, server.requests.count { |request| request.body == server.requests.first.body })
    assert_equal 1, reported[:failed]
  end

  def test_a_long_retry_after_is_obeyed_until_the_process_stops
    server { [429, "", { "Retry-After" => 3600 }] if server.requests.size == 1 }
    run_script(<<~RUBY)
      start(upload_every: 0.02, max_queue: 1000)
      wait_for :queued, 30
      waiting = Continuous.status
      Continuous.stop
      report [waiting, Continuous.status]
    RUBY

    assert_equal 0, reported.first[:sent]
    assert_equal [0, 0, 0], reported.last.values_at(:queued, :failed, :dropped)
  end

  def test_a_hang_times_out_and_is_not_sent_again
    server { :hang if server.requests.size == 1 }
    result = run_script("start(timeout: 1); wait_for :sent; report")

    assert_includes result.err, "Net::ReadTimeout"
    assert_operator reported[:failed], :>=, 1
    assert_equal server.requests.size, server.requests.uniq(&:body).size
  end

  def test_a_handshake_that_hangs_times_out_and_leaves_no_thread
    TCPServer.open("127.0.0.1", 0) do |silent|
      result = run_script(<<~RUBY, env: { "ADDRESS" => "https://127.0.0.1:#{silent.addr[1]}" })
        start(timeout: 0.1, upload_every: 600)
        Continuous.stop
        sleep 0.01 while Thread.list.size > 1
      RUBY

      assert_includes result.err, "no connection within 0.1 s"
    end
  end

  def test_a_hang_holds_up_neither_the_app_nor_its_exit
    server { :hang }
    result = run_script(<<~RUBY)
      start(timeout: 600, exit_wait: 0.2, max_queue: 2, upload_every: 0.02)
      wait_for :dropped, 5
      report
    RUBY

    assert_operator reported[:queued], :<=, 4
    assert_equal ["2 uploads are waiting", "stopped waiting"], result.err.scan(/2 uploads are waiting|stopped waiting/)
    assert_equal 2, result.err.lines.size
  end

  def test_the_exit_does_not_wait_for_a_server_that_is_down
    server(listen: false)
    result = run_script("start(upload_every: 600, exit_wait: 600); spin(0.05); Continuous.stop; report")

    assert_includes result.err, "ECONNREFUSED"
    assert_equal [0, 1, 1, 0], reported.values_at(:sent, :failed, :dropped, :queued)
  end

  def test_a_server_that_returns_gets_the_newest_profiles
    server(listen: false)
    report = "#{dir}/report"
    returning = Thread.new { wait_until { File.exist?(report) } && server.listen }
    run_script(<<~RUBY)
      start(max_queue: 4, upload_every: 0.05)
      wait_for :dropped, 2
      Profiler.with_labels(age: "old") { sleep 0.1 }
      wait_for :dropped, Continuous.status[:dropped] + 12
      report
      wait_for :sent, 6
    RUBY
    returning.join

    assert_equal 0, reported[:sent]
    assert_includes reported[:last_error], "ECONNREFUSED"
    assert_operator server.uploads.size, :>=, 6
    assert_equal 0, server.total(:wall, age: "old")
  end

  def test_an_endless_answer_is_cut_short
    server { [400, "x" * 100_000, { "Content-Length" => 1 << 40 }] }
    result = run_script("start(timeout: 600); wait_for :failed, 2")

    assert_includes 100..600, result.err.size
  end
end
