# frozen_string_literal: true

require_relative "middleware_case"

# Every way in which a request can end.
class MiddlewareBodyTest < MiddlewareCase
  def test_a_streamed_body_is_not_buffered_and_is_in_the_profile
    stream = Stream.new
    _, headers, body = stack(fraction: 1) { [200, {}, stream] }.call(env_for("/"))
    chunks = body.to_enum(:each).map { |chunk| [chunk, stream.made] }
    2.times { body.close }

    assert_equal(Array.new(5) { |index| [index.to_s, index + 1] }, chunks)
    assert_equal 1, stream.closes
    assert_worked profile_of(headers), "Stream#each"
  end

  def test_a_client_that_leaves_early_still_leaves_a_profile
    stream = Stream.new
    _, headers, body = stack(fraction: 1) { [200, {}, stream] }.call(env_for("/"))
    assert_raises(IOError) { body.each { |chunk| raise IOError if chunk == "3" } }
    body.close

    assert_equal [4, 1], [stream.made, stream.closes]
    assert_operator profile_of(headers).total(:cpu, under: /Stream#each/), :>, 10 * MS
  end

  def test_a_callable_body_stays_callable
    app = stack(lint: RACK3, fraction: 1) { [200, {}, ->(stream) { compute && stream.write("late") }] }
    _, headers, body = app.call(env_for("/"))
    body.call(stream = StringIO.new)
    body.close

    refute_respond_to body, :each
    assert_equal "late", stream.string
    assert_worked profile_of(headers), "compute"
  end

  def test_a_callable_body_that_is_never_closed_still_leaves_its_profile
    _, headers, body = stack(lint: false, fraction: 1) { [200, {}, ->(_stream) { compute }] }.call(env_for("/"))
    body.call(StringIO.new)

    assert_worked profile_of(headers), "compute"
  end

  def test_a_partial_hijack_is_covered_whatever_the_body
    [[], nil, Stream.new].each do |ignored|
      own = { "rack.hijack" => ->(stream) { compute && stream.write("late") } }.freeze
      headers = stack(lint: false, fraction: 1) { [200, own, ignored] }.call(env_for("/"))[1]
      headers.fetch("rack.hijack").call(stream = StringIO.new)

      assert_equal "late", stream.string
      assert_worked profile_of(headers), "compute"
    end
  end

  def test_a_response_that_is_left_for_later_is_passed_on_as_it_is
    response = [-1, {}, Stream.new]

    assert_same response, stack(lint: false, fraction: 1) { compute && response }.call(env_for("/"))
    assert_worked Pprof.read(eventually("the profile") { profiles.first }), "compute"
  end

  def test_a_body_keeps_its_shortcuts
    File.open(write("page", "text")) do |file|
      body = stack(lint: false) { [200, {}, file] }.call(env_for("/"))[2]

      assert_equal [file.path, false, false], [body.to_path, body.respond_to?(:to_ary), body.respond_to?(:call)]
      body.close

      assert_predicate file, :closed?
    end
    _, headers, body = stack(lint: false, fraction: 1) { [200, {}, Class.new(Array).new(["a"])] }.call(env_for("/"))

    assert_equal ["a"], body.to_ary
    assert profile_of(headers)
  end

  def test_a_request_that_raises_or_throws_leaves_its_profile
    error = Class.new(Exception).new # rubocop:disable Lint/InheritException

    assert_same error, assert_raises(error.class) { get(stack(fraction: 1) { compute && raise(error) }) }
    assert_equal 1, catch(:halt) { get(stack(fraction: 1) { compute && throw(:halt, 1) }) }
    eventually("two files") { profiles.size == 2 }
    profiles.each { |file| assert_worked Pprof.read(file), "compute" }
  end

  def test_a_body_that_is_never_closed_ends_at_the_next_request
    dropped = stack(fraction: 1) { [200, {}, Stream.new] }.call(env_for("/"))
    get(stack { compute && ok })

    assert_equal 0, profile_of(dropped[1]).total(:cpu, under: /compute/)
  end

  def test_a_shared_response_is_not_changed
    response = [200, HEADERS, ["ok"].freeze].freeze

    assert_same response, stack(lint: false) { response }.call(env_for("/"))
    assert profile_of(stack(lint: false, fraction: 1) { response }.call(env_for("/"))[1])
    assert_empty @log
  end
end
