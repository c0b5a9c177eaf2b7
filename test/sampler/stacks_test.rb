# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class StacksTest < SamplerTest
  def test_names_files_and_lines
    result = told(<<~RUBY)
      module Shop
        class Cart
          def self.load = new <=> 1
          def <=>(other)
            sleep 0.02
          end
        end
      end
      tell profile: Profiler.run { Shop::Cart.load }
    RUBY
    frames = result[:profile].samples.find { |sample| sample.leaf == "Kernel#sleep" }.frames
    script = File.join(dir, "script.rb")

    assert_equal ["<main>", script, 9], frames.first.to_a.first(3)
    assert_equal([["Shop::Cart.load", script, 3, 3], ["Shop::Cart#<=>", script, 5, 4],
                  ["Kernel#sleep", "<cfunc>", 0, 0]],
                 frames.last(3).map { |frame| frame.to_a.first(4) })
  end

  def test_a_method_in_the_place_of_a_collected_one_has_its_own_name
    result = told(<<~'RUBY')
      profiles = Array.new(20) do |index|
        GC.start
        recording = Profiler::Recording.start
        Object.new.instance_eval("def step_#{index}(recording) = (Work.tick; recording.stop); self").send("step_#{index}", recording)
      end
      tell(profiles:)
    RUBY
    names = result[:profiles].map { |found| found.samples.flat_map(&:frames).filter_map { _1.name[/step_\d+/] }.uniq }

    assert_equal Array.new(20) { ["step_#{_1}"] }, names
  end

  def test_the_leaf_has_its_line_unless_it_is_compiled
    line = File.readlines(WORK_FILE).index { |text| text.include?("index += 1") } + 1
    lines = profile("spin 0.05").samples.select { |sample| sample.under?("Work#count") }.map { _1.frames.last.line }

    assert_includes lines, jit ? 0 : line
    assert_empty lines - [0, *(line - 2)..(line + 1)]
  end

  def test_names_are_the_same_in_every_process
    names = profile("view.new._app_views_a_html_erb___123_456; view.new._b_erb__1_2; view.new.v_1_2",
                    setup: <<~RUBY).names
                      view = Class.new do
                        def _app_views_a_html_erb___123_456 = sleep(0.01)
                        def _b_erb__1_2 = sleep(0.01)
                        def v_1_2 = sleep(0.01)
                      end
                    RUBY

    assert_equal ["#<Class>#_app_views_a_html_erb", "#<Class>#_b_erb", "#<Class>#v_1_2"], names.grep(/Class>/).sort
  end

  def test_names_and_paths_become_utf8
    found = profile("send(name)", setup: <<~'RUBY')
      name = "größe".encode("ISO-8859-1")
      eval("def größe = sleep(0.02)".encode("ISO-8859-1"), binding, "bad\xFF.rb".b)
    RUBY

    assert_equal "bad\uFFFD.rb", found.samples.flat_map(&:frames).find { |frame| frame.name == "Object#größe" }.file
  end

  def test_deep_stacks_arrive_whole
    found = profile("[1023, 1024, 1025, 3000].each { |depth| descend(depth) { sleep 0.01 } }")
    depths = found.samples.select { _1.leaf == "Kernel#sleep" }.map { _1.names.count("Work#descend") }

    assert_equal [1023, 1024, 1025, 3000], depths.uniq.sort
    assert_equal 0, found.stats[:truncated]
  end

  def test_each_side_of_max_depth
    result = told(<<~RUBY)
      run = ->(max_depth) { Profiler.run(max_depth:) { descend(100) { sleep 0.01 } } }
      whole = Profiler::Recording.start
      tell profiles: (100..112).map(&run), whole: whole.stop
    RUBY
    whole = sleeping(result[:whole])

    assert_includes 102..110, whole.size
    result[:profiles].each.with_index(100) do |found, max_depth|
      assert_equal max_depth >= whole.size ? whole : ["(truncated)", *whole.last(max_depth)], sleeping(found)
      assert_equal max_depth < whole.size, found.stats[:truncated].positive?
    end
  end

  def test_a_recording_alone_is_truncated_too
    found = profile("descend(100) { sleep 0.01 }", "max_depth: 10")

    assert_equal ["(truncated)", 11], [sleeping(found).first, sleeping(found).size]
    assert_match(/max_depth/, found.comments.join)
  end

  def test_past_max_memory_the_totals_stay_right
    result = told(<<~'RUBY')
      Profiler.start(max_memory: 32 * 1024, interval: 200)
      clocks = clocked { 150.times { |index| eval("def m#{index} = spin(0.001); m#{index}") } }
      tell clocks:, profile: Profiler.stop
    RUBY
    found = result[:profile]

    assert_predicate found.stats[:dropped], :positive?
    assert_equal found.stats[:dropped], found.total(:samples, under: "(dropped)")
    assert_operator found.names.grep(/#m\d+/).size, :<, 32
    assert_near result[:clocks][:cpu], found.total(:cpu)
    assert_near found.duration_nanos, found.total(:wall)
  end

  def test_costly_samples_slow_the_rate_and_not_the_program
    need :perf_ticks
    result = told(<<~RUBY)
      Profiler.start(interval: 100, max_depth: 65_536)
      clocks = clocked { descend(9000) { spin 0.2 } }
      tell clocks:, profile: Profiler.stop
    RUBY
    stats = result[:profile].stats

    assert_predicate stats[:skipped_ticks], :positive?
    assert_operator stats[:cost_ns], :<, stats[:duration_ns] / 2
    assert_near result[:clocks][:cpu], result[:profile].total(:cpu)
  end

  private

  def sleeping(found) = found.samples.find { |sample| sample.leaf == "Kernel#sleep" }.names
end
