# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class TimelineTest < SamplerTest
  Event = Struct.new(:start, :duration, :labels, :names)

  # The timeline as the gem reads it back from the file, in microseconds.
  EVENTS = <<~RUBY
    def events(profile)
      tables = Profiler.const_get(:Tables).of(Profiler.load(StringIO.new(profile.to_pprof)))
      functions, frames, stacks, sets, labels = %i[functions frames row_stacks row_labels labels].map { tables.send(_1) }
      tables.events.transpose.map do |row, start, length|
        [start, length, labels[sets[row]], tables.path(stacks[row]).map { functions[frames[_1][0]][0] }]
      end
    end
    require "stringio"
  RUBY

  def test_each_sample_keeps_its_time_thread_and_labels
    found, events = timeline("Profiler.with_labels(step: 1) { spin 0.03 }; sleep 0.05; Thread.new { spin 0.03 }.join")
    first = events.select { |event| event.labels["step"] }
    nap = events.select { |event| event.names.last == "Kernel#sleep" }.max_by(&:duration)
    other = events.reject { |event| event.labels["thread_name"] == "main" }

    assert_near found.total(:wall), events.sum(&:duration) * 1000, within: 0.005, slack: 0
    assert_operator first.size, :>=, 2
    # With no GVL events, a wait also takes up to four intervals of the time lost to a busy machine before it.
    assert_operator first.map(&:start).max, :<, nap.start + (feature?(:gvl_states) ? 0 : 4000)
    assert_operator nap.duration, :>, 45_000
    assert_operator other.map(&:start).min, :>=, nap.start + nap.duration
  end

  def test_gc_pauses_keep_their_start_and_length
    result = told(<<~RUBY)
      #{EVENTS}
      kept = Array.new(300_000) { Object.new }
      GC.start
      GC.disable
      unix = -> { Process.clock_gettime(Process::CLOCK_REALTIME, :microsecond) }
      Profiler.start(timeline: true, interval: 1_000_000)
      pauses = Array.new(3) { sleep 0.01; before = unix.call; GC.start; before..unix.call }
      profile = Profiler.stop
      tell pauses:, profile:, events: events(profile)
    RUBY
    zero = result[:profile].time_nanos / 1000
    events = result[:events].map { Event.new(*_1) }.select { |event| event.labels["state"] == "gc" }

    result[:pauses].each do |pause|
      inside = events.select do |event|
        pause.cover?((zero + event.start + 500)..(zero + event.start + event.duration - 500))
      end

      assert_includes inside.map { |event| event.names.last }, "(marking)"
    end
    assert_near result[:pauses].sum(&:size), events.sum(&:duration), within: 0.5, slack: 0
  end

  def test_past_max_memory_the_timeline_ends_and_the_totals_go_on
    found, events = timeline("400.times { spin 0.0005; sleep 0.0002 }", "max_memory: 2048, interval: 100")

    assert_predicate found.stats[:timeline_dropped], :positive?
    assert_includes 1..64, events.size
    assert_near found.duration_nanos, found.total(:wall)
    assert_match(/timeline/, found.comments.grep(/\Aprofiler:/).join)
  end

  def test_a_trace_file_turns_it_on
    assert_ruby('Profiler.run(out: "run.trace.json") { sleep 0.02 }')

    assert_includes File.read(File.join(dir, "run.trace.json")), "Kernel#sleep"
  end

  def test_none_is_kept_by_default
    assert_empty told("#{EVENTS}; tell events: events(Profiler.run { spin 0.02 })")[:events]
  end

  private

  def timeline(body, options = nil)
    result = told(<<~RUBY)
      #{EVENTS}
      profile = Profiler.run(timeline: true, #{options}) { #{body} }
      tell profile:, events: events(profile)
    RUBY
    [result[:profile], result[:events].map { |fields| Event.new(*fields) }]
  end
end
