# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class EventsTest < SamplerTest
  def test_counts_are_exact_and_kept_by_the_line_where_they_began
    found = profile(<<~RUBY, "events: true")
      3000.times { Profiler.event(:view, "row") { Profiler.event("sql", :one) { nil } } }
      Profiler.event(:sql, "two") { sleep 0.05 }
    RUBY

    assert_equal({ "one" => 3000, "two" => 1 }, found.event_counts("sql"))
    assert_equal 3000, found.total(:event_count, event: "sql", view: "row")
    assert_equal([[3], [4]], %w[one two].map { |name| lines(found, name) })
    assert_includes (50 * MS)..found.duration_nanos, found.total(:event_time, sql: "two")
    assert_equal(0, found.total(:wall) { |sample| sample.labels.key?("event") })
    assert_equal "wall", found.default_type
  end

  def test_time_and_memory_inside_carry_the_name
    found = profile("Profiler.event(:search, 'a') { spin 0.1; 100.times { Rational(1, 3).dup.to_s } }",
                    "events: true, allocations: 1")

    assert_sampled 100 * MS, found.total(:cpu, search: "a")
    assert_operator found.total(:alloc_objects, search: "a", class: "String"), :>=, 100
  end

  def test_an_event_names_the_nearest_of_its_kind_around_it
    found = profile(<<~RUBY, "events: true")
      Profiler.event(:view, "page") { Profiler.event(:view, "list") { Profiler.event(:sql, "one") { Profiler.event(:view, "row") {} } } }
    RUBY
    events = found.samples.map(&:labels).select { |labels| labels["event"] }

    assert_equal({ "page" => nil, "list" => "page", "one" => nil, "row" => "list" },
                 events.to_h { |labels| labels.values_at(labels["event"], "event_within") })
  end

  def test_a_label_of_the_program_keeps_its_meaning
    found = profile(<<~RUBY, "events: true")
      Profiler.with_labels(view: "admin") { Profiler.event(:view, "row") { Profiler.label(late: 1); spin 0.05 } }
    RUBY

    assert_equal ["admin"], found.samples.filter_map { |sample| sample.labels["view"] }.uniq
    assert_equal 1, found.total(:event_count, view: "admin", event_name: "row", late: "1")
  end

  def test_each_recording_gets_only_the_kinds_that_it_asked_for
    plain, some, all = told(<<~RUBY).fetch(:profiles)
      recordings = [false, [:sql], true].map { |events| Profiler::Recording.start(events:) }
      Profiler.event(:view, "row") { Profiler.event(:sql, "one") { spin 0.05 } }
      tell profiles: recordings.map(&:stop)
    RUBY

    assert_equal([[], %w[event sql], %w[event sql view]], [plain, some, all].map { keys(_1) & %w[event sql view] })
    assert_equal %w[samples cpu wall], plain.types.keys
    assert_equal([1, 2], [some, all].map { |each| each.total(:event_count) })
  end

  def test_names_are_bounded_and_repeats_take_no_memory
    found = profile(<<~RUBY, "events: true, max_memory: 2 << 20")
      5000.times { |n| Profiler.event(:key, n) { nil } }
      30_000.times { Profiler.event(:view, "row") { Profiler.event(:sql, +"one") { nil } } }
    RUBY

    assert_equal [1001, 4000], [found.event_counts("key").size, found.event_counts("key")["(other)"]]
    assert_equal 30_000, found.total(:event_count, sql: "one", view: "row", under: "Profiler.event")
    assert_equal 0, found.stats[:dropped]
  end

  def test_an_event_keeps_its_stack_through_a_flush_and_a_compaction
    found = told(<<~RUBY).fetch(:profile)
      def enter = Profiler.const_get(:Event).enter(:sql, "held", :token)
      recording = Profiler::Recording.start(events: true)
      Profiler.event(:sql, "block") do
        enter
        recording.flush
        GC.compact
        Profiler.const_get(:Event).leave(:token, nil, true)
      end
      tell profile: recording.stop
    RUBY

    assert_equal 1, found.total(:event_count, sql: "held", sql_cache: "hit", under: "Object#enter")
    assert_equal [3], lines(found, "block")
  end

  def test_no_error_or_interrupt_leaves_an_event_open
    found = profile(<<~RUBY, "events: true", setup: "require 'timeout'; def after = spin(0.03)")
      Profiler.event(:sql, "raised") { raise "no" } rescue nil
      50.times { Timeout.timeout(0.001) { loop { Profiler.event(:sql, "cut") { nil } } } rescue nil }
      Profiler.with_labels(a: 1) { Profiler.const_get(:Event).enter(:sql, "never left", :token) }
      after
    RUBY

    assert_equal 1, found.event_counts("sql")["raised"]
    assert_operator found.total(:cpu, under: "Object#after"), :>, 0
    assert_equal found.total(:cpu, under: "Object#after"), found.total(:cpu, under: "Object#after", sql: nil)
  end

  def test_it_only_runs_the_block_with_no_recording_and_in_another_ractor
    assert_equal "1\n2\ntrue\n", assert_ruby(<<~RUBY).out
      p Profiler.event(:sql, BasicObject.new) { 1 }
      Profiler.start(events: true)
      ractor = Ractor.new { Profiler.event(:sql, "a") { 2 } }
      p ractor.respond_to?(:value) ? ractor.value : ractor.take
      p Profiler.stop.is_a?(Profiler::Profile)
    RUBY
  end

  def test_bad_arguments_are_refused
    [nil, :state, :event, ""].each { |kind| assert_raises(ArgumentError) { Profiler.event(kind, "a") { nil } } }
    assert_raises(ArgumentError) { Profiler.event(:sql, "a") }
    assert_match(/events must be/, assert_raises(ArgumentError) { Profiler.start(events: [1]) }.message)
  end

  def test_compiling_belongs_to_the_file_and_its_gem
    FileUtils.mkdir_p(lib = "#{dir}/gems/big-1.0/lib")
    File.write("#{lib}/big.rb", "require_relative 'part'; require 'big'")
    File.write("#{lib}/part.rb", "def never\n#{"a = [1, b(2), { c: d }]\n" * 30_000}end")
    found = profile("2.times { require 'big' }", "events: true", setup: "$: << #{lib.dump}")

    assert_equal({ "big.rb" => 1, "part.rb" => 1 }, found.event_counts("require"))
    assert_equal({ "big.rb" => nil, "part.rb" => "big.rb" },
                 found.event_rows("require").to_h { _1.labels.values_at("require", "event_within") })
    in_file = found.total(:cpu, require: "part.rb", state: "running") do |sample|
      sample.frames.last.file == "#{lib}/part.rb"
    end

    assert_operator in_file, :>, found.total(:cpu, state: "running") / 2
  end

  def test_a_require_that_loads_no_file_is_no_event
    setup = "module Kernel; alias real require; def require(name) = name == 'folder' || real(name); end"

    assert_empty profile("require 'folder'", "events: true", setup:).event_counts("require")
  end

  private

  def keys(profile) = profile.samples.flat_map { |sample| sample.labels.keys }.uniq.sort

  def lines(profile, name)
    rows = profile.event_rows("sql").select { |row| row.labels["sql"] == name }
    rows.map { |row| row.frames.map(&:line).reject(&:zero?).last }.uniq
  end
end
