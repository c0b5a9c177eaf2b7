# frozen_string_literal: true

require_relative "continuous_case"

# Profiles are made up here, to reach limits that no quick recording would.
class LimitsTest < ContinuousCase
  Tables = Profiler.const_get(:Tables)
  Settings = Profiler::Continuous.const_get(:Settings)
  Status = Profiler::Continuous.const_get(:Status)
  Uploader = Profiler::Continuous.const_get(:Uploader)
  Log = Profiler.const_get(:Log)

  def setup
    @tables = Tables.create
    %w[samples/count cpu/nanoseconds wall/nanoseconds].each { |column| @tables.add_column(*column.split("/")) }
    @tables.set_period("wall", "nanoseconds", 10_000_000).set_times(Time.now.to_i * (10**9), 10**10)
    @log = []
    @log.singleton_class.alias_method(:warn, :push)
  end

  def test_many_samples_are_split_and_none_is_lost
    stacks = Array.new(130) { |index| stack("m#{index}") }
    sets = Array.new(130) { |index| @tables.add_label_set([["span_id", format("%016x", index)]]) }
    stacks.product(sets) { |stack, set| @tables.add_row(stack, set, [1, 0, 3]) }
    deliver

    assert_equal([["wall", 8450]] * 2, server.uploads.map { |upload| [upload.name, upload.pprof.samples.size] })
    assert_equal 130 * 130 * 3, server.total(:wall)
  end

  def test_a_large_profile_is_split_by_size
    3000.times { |index| @tables.add_row(stack(index.to_s.rjust(1000, "x")), 0, [1, 0, 1]) }
    deliver

    assert_equal [4, 3000], [server.uploads.size, server.total(:wall)]
  end

  def test_profiles_of_one_millisecond_get_times_of_their_own
    add({})
    deliver(times: 3)

    assert_equal([0, 2 * (10**6), 4 * (10**6)], server.uploads.map { _1.pprof.time_nanos - @tables.time_nanos })
  end

  def test_a_stack_that_can_never_fit_is_dropped_alone
    @tables.add_row(stack(*Array.new(900) { |index| index.to_s.rjust(4000, "x") }), 0, [1, 0, 1])
    @tables.add_row(stack("small"), 0, [1, 0, 2])

    assert_equal [1, 1], deliver.values_at(:sent, :dropped)
    assert_equal 2, server.total(:wall)
  end

  def test_a_deep_stack_keeps_its_leaf_end_under_a_marker
    [1000, 1001].each { |depth| @tables.add_row(stack(*(1..depth).map(&:to_s)), 0, [1, 0, 1]) }
    deliver

    assert_equal([%w[1 2 1000], %w[(truncated) 3 1001]], server.samples.map do |sample|
      sample.names.values_at(0, 1, -1)
    end)
  end

  def test_labels_are_made_valid
    add("http.route" => "/a,{b}", "job-class" => "A", "job class" => "B", "9 lives" => "é" * 2000, "__order__" => "x",
        "" => "blank", "empty" => "", "number" => 3, "service_name" => "other", "env" => "other", "thread id" => "7")
    deliver(tags: { env: "test" })

    assert_equal({ "http_route" => "/a,{b}", "job_class" => "B", "_9_lives" => "é" * 1024,
                   "_order__" => "x", "_" => "blank" }, server.samples.last.labels)
  end

  def test_the_span_is_the_local_root_or_else_any_valid_id
    add("span_id" => "b" * 16, "local_root_span_id" => "a" * 16)
    add("span_id" => "c" * 16, "local_root_span_id" => "12345")
    add("profile_id" => "d" * 16)
    add("span_id" => "z" * 16, "trace_id" => "e" * 32)
    deliver

    assert_equal([*%w[a c d].map { |digit| { "span_id" => digit * 16 } }, {}], server.samples.map(&:labels))
  end

  def test_a_series_keeps_its_endpoint_when_labels_must_go
    add(**(1..60).to_h { |index| ["a#{index}", "x"] }, "endpoint" => "users#show", "span_id" => "a" * 16)
    deliver(tags: (1..24).to_h { |index| ["tag#{index}", index] })

    assert_equal %w[a1 endpoint span_id], server.samples.last.labels.keys.sort
    assert_match(/can have 30 labels/, @log.join)
  end

  def test_a_label_with_endless_values_stops_making_series
    1000.times { |index| add("order" => index.to_s, "plan" => "free") }
    deliver

    assert_equal [201, 1000], [server.samples.size, server.total(:wall, plan: "free")]
    assert_equal 1, @log.grep(/the label order has too many values/).size
  end

  def test_tags_of_any_text_arrive_by_both_apis
    add({})
    tags = { "a-b": "x,y={z} &%+", "é" => "caf\xE9".dup.force_encoding("ISO-8859-1"), bad: "\xFF".b, none: nil }
    %i[push ingest].each { |api| deliver(api:, application_name: "my shop", tags:) }

    assert_equal([["my shop", "x,y={z} &%+", "café", "\uFFFD"], ["my_shop", "x_y=_z_ &%+", "café", "\uFFFD"]],
                 server.uploads.map { |upload| upload.labels.values_at("service_name", "a_b", "_", "bad") })
  end

  def test_random_labels_never_get_a_profile_refused
    random = Random.new(7)
    pieces = ["", "_", "__", "a", "9", ".", "-", " ", "é", "\n", "\0", "span_id", "endpoint", "😀" * 300]
    text = -> { Array.new(random.rand(4)) { pieces.sample(random:) }.join }
    300.times { add(Array.new(random.rand(40)) { [text.call, text.call] }.to_h) }
    deliver

    assert_equal 300, server.total(:wall)
  end

  def test_a_profile_too_old_for_the_server_is_dropped
    add({})
    @tables.set_times((Time.now.to_i - 3600) * (10**9), 1)

    assert_equal [0, 1], deliver.values_at(:sent, :dropped)
  end

  private

  def stack(*names)
    @tables.add_stack(0, names.map do |name|
      @tables.add_frame(@tables.add_function(name, "app.rb", 1), 2, 0, false, 0)
    end)
  end

  def add(labels) = @tables.add_row(stack("work"), @tables.add_label_set(labels.to_a), [1, 0, 1])

  def deliver(times: 1, **options)
    status = Status.new(Log.new(@log))
    settings = Settings.new({ application_name: "shop", server_address: server.address, timeout: 60, **options })
    uploader = Uploader.new(settings, status)
    times.times { uploader.deliver(Profiler::Profile.new(@tables, {})) }
    uploader.close(60)
    status.to_h
  end
end
