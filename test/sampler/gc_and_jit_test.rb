# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class GcAndJitTest < SamplerTest
  LITTER = <<~RUBY
    KEPT = Array.new(200_000) { Object.new }
    def litter = 4.times { churn 0.02; GC.start }
    def compute = spin(0.03)
  RUBY

  def test_gc_has_its_own_frames_and_is_charged_to_no_method
    result = told(<<~RUBY)
      #{LITTER}
      before = GC.total_time
      profile = Profiler.run { litter; compute }
      tell profile:, gc_time: GC.total_time - before
    RUBY
    stacks = result[:profile].samples.select { |sample| sample.state == "gc" }.map(&:names)

    assert_equal [["(garbage collection)", "(marking)"], ["(garbage collection)", "(sweeping)"]], stacks.uniq.sort
    assert_near result[:gc_time], result[:profile].total(:cpu, state: "gc"), within: 0.3, slack: 15 * MS
  end

  def test_inline_gc_is_under_the_method_that_set_it_off
    result = told(<<~RUBY)
      #{LITTER}
      separate = Profiler::Recording.start
      tell inline: Profiler.run(gc: :inline) { litter; compute }, separate: separate.stop
    RUBY
    inline, separate = result.values_at(:inline, :separate)

    assert_near inline.total(:cpu, state: "gc"), inline.total(:cpu, state: "gc", under: "Object#litter"), within: 0.2
    assert_predicate inline.total(:cpu, under: "(marking)"), :positive?
    assert_equal 0, separate.total(:cpu, state: "gc", under: "Object#litter")
  end

  def test_compiled_code_is_marked_and_nothing_else
    found = profile("200.times { count 10 }; spin 0.1")
    marked = found.samples.select { |sample| sample.leaf.end_with?("jit]") }
    return assert_empty(marked) unless jit

    assert_operator found.total(:cpu, under: "Work#count [#{jit}]"), :>, found.total(:cpu) / 10
    marked.each do |sample|
      assert_equal "#{sample.names[-2]} [#{jit}]", sample.leaf
      assert_predicate sample.frames.last, :inlined
    end
    assert_equal feature?(:signal_capture) ? :signal : :job, found.stats[:capture]
  end

  # Compiling has no safe point, so a postponed job would charge it to the first method that the new code calls.
  def test_stacks_are_read_at_the_tick_with_no_jit_too
    need :signal_capture
    found = profile("20.times { eval(code) }", setup: <<~'RUBY')
      def first_call = nil
      code = "first_call\n#{"x = [1, 2].sum { _1 * 2 } if $never\n" * 1000}"
    RUBY

    assert_equal :signal, found.stats[:capture]
    assert_operator found.total(:cpu, under: "Object#first_call"), :<, found.total(:cpu) / 4
  end

  # A job runs at the next safe point, which is inside the one call.
  def test_a_cheap_call_is_not_charged_for_the_arithmetic_before_it
    need :signal_capture
    found = profile("stop = cpu_now + 200_000_000; 500.times { mix(_1) } while cpu_now < stop", setup: <<~RUBY)
      def mix(a)
        #{"a = (a * 7 + 3) % 1001\n" * 20}
        a <=> 3
      end
    RUBY

    assert_operator found.total(:cpu, under: "Integer#<=>"), :<, found.total(:cpu, under: "Object#mix") / 4
  end

  def test_an_old_jit_has_its_stacks_read_by_the_job
    skip "this Ruby's JIT keeps its frames whole" unless RUBY_VERSION < "3.3" && defined?(RubyVM::YJIT)
    result = told(<<~RUBY, flags: ["--yjit"])
      tell profile: Profiler.run { spin 0.03 }, forced: (Profiler.start(capture: :signal) rescue $!.class.name)
    RUBY

    assert_equal [:job, "Profiler::UnsupportedError"], [result[:profile].stats[:capture], result[:forced]]
    assert_sampled 30 * MS, result[:profile].total(:cpu, under: "Work#spin")
  end

  # After one postponed job, the rest of this loop would run in the interpreter.
  def test_a_long_loop_stays_compiled_when_the_jit_is_switched_on_late
    skip "YJIT cannot be switched on late" unless defined?(RubyVM::YJIT.enable)
    found = profile(<<~RUBY, env: { "RUBYOPT" => nil })
      spin 0.01
      RubyVM::YJIT.enable
      200.times { count 10 }
      count 100_000_000
    RUBY

    assert_operator found.total(:cpu, under: "Work#count [yjit]"), :>, 0.7 * found.total(:cpu, under: "Work#count")
  end

  def test_each_capture_path_can_be_forced
    %i[job signal].each do |capture|
      if capture == :signal && !feature?(:signal_capture)
        next assert_match(/Ruby 3.3/, assert_raises(Profiler::UnsupportedError) { Profiler.start(capture:) }.message)
      end

      found = profile("spin 0.05", "capture: :#{capture}")

      assert_equal capture, found.stats[:capture]
      assert_sampled 50 * MS, found.total(:cpu, under: "Work#spin")
    end
  end
end
