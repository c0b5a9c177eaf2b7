# frozen_string_literal: true

require_relative "../../support/safety_test_case"

# What a recording keeps alive stays near max_memory, whatever the program does. bench/leaks.rb measures the process.
class BoundsTest < SafetyTest
  LIMIT = 256 * 1024

  def test_endless_stacks
    result = kept(<<~RUBY, rounds: 1500)
      def left(path) = path.zero? ? Object.new : path.odd? ? left(path >> 1) : right(path >> 1)
      def right(path) = left(path)
      def round(index) = left(Random.rand(1 << 60))
    RUBY

    assert_predicate result[:profile].stats[:dropped], :positive?
    assert_operator result[:profile].samples.sum { |sample| sample.frames.size }, :<, LIMIT / 16
    assert_operator result[:bytes], :<, LIMIT
  end

  def test_endless_labels
    result = kept("def round(index) = Profiler.with_labels(id: index.to_s) { Object.new }", rounds: 10_000)

    assert_predicate result[:profile].stats[:dropped], :positive?
    assert_operator result[:bytes], :<, LIMIT
  end

  def test_endless_long_labels
    result = kept("def round(index) = Profiler.with_labels(sql: index.to_s.ljust(20_000)) { Object.new }", rounds: 1000)
    recent_gvl_holders = 256 * 4200

    assert_operator result[:bytes], :<, LIMIT + recent_gvl_holders
  end

  { evaluated_methods: 'Class.new { class_eval("def go = Object.new") }.new.go',
    evaluated_scripts: 'eval("[nil].dup; " * 20, TOPLEVEL_BINDING, index.to_s)',
    classes_with_one_body: "Class.new { attr_accessor(*:a..:h); def self.go = Object.new }.go",
    structs: "Struct.new(:a, :b).members",
    classes_of_sampled_objects: "Class.new { attr_accessor :a, :b }.new" }.each do |name, code|
    define_method(:"test_endless_#{name}") do
      result = kept("def round(index) = #{code}", rounds: 1500)

      assert_predicate result[:profile].stats[:dropped], :positive?
      assert_operator result[:bytes], :<, LIMIT
    end
  end

  def test_ordinary_methods_are_not_reckoned_as_generated_ones
    File.write(File.join(dir, "app.rb"), Array.new(500) { |index| "def m#{index} = Object.new\n" }.join)
    found = profile("500.times { send(:\"m\#{_1}\") }", "allocations: 1, max_memory: 1 << 20", setup: "load 'app.rb'")

    assert_equal [0, 500], [found.stats[:dropped], found.names.grep(/#m\d+\z/).size]
  end

  def test_rebuilding_the_tables_makes_no_room_for_more_classes
    result = kept(<<~RUBY, rounds: 4000)
      def round(index)
        Profiler.with_labels(same: "label") { Class.new { class_eval("attr_accessor(*:a..:h); def self.go = Object.new") }.go }
      end
    RUBY

    assert_operator result[:bytes], :<, LIMIT
  end

  def test_dead_threads_are_not_kept_alive
    result = kept("def round(index) = Thread.new { Thread.current[:big] = 'x' * 100_000 }.join", rounds: 100)

    assert_operator result[:bytes], :<, 5 * 1024 * 1024
  end

  def test_endless_recordings_that_overlap
    result = told(<<~RUBY)
      recording = Profiler::Recording.start(threads: :current)
      8000.times { recording = Profiler::Recording.start(threads: :current).tap { recording.discard } }
      GC.start
      tell scopes: ObjectSpace.each_object(Profiler.const_get(:Scope)).count
    RUBY

    assert_operator result[:scopes], :<, 5000, "the shared tables are rebuilt after about 4,096"
  end

  private

  # Every allocation is sampled, so the count of samples does not depend on the clock.
  def kept(definitions, rounds:)
    told(<<~RUBY)
      require "objspace"
      #{definitions}
      size = -> { GC.start; ObjectSpace.count_objects_size[:TOTAL] }
      Profiler.run(allocations: 1) { 50.times { round(_1) } }
      before = size.call
      Profiler.start(allocations: 1, interval: 100, max_memory: #{LIMIT})
      #{rounds}.times { round(_1) }
      tell bytes: size.call - before, profile: Profiler.stop
    RUBY
  end
end
