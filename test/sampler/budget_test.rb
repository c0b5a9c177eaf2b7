# frozen_string_literal: true

require_relative "../support/sampler_test_case"

# assert_profile, in a child process, since it takes the JIT away.
class BudgetTest < SamplerTest
  # `spent` reads the amount off the failure of a limit of 0.
  PRELUDE = <<~'RUBY'
    require "profiler/minitest"
    include Minitest::Assertions
    class << self; attr_accessor :assertions; end
    self.assertions = 0
    def failure(...)
      assert_profile(...) && nil
    rescue Minitest::Assertion, ArgumentError => e
      e.message
    end
    def spent(name, **others, &) = failure(name => 0, **others, &).to_s[/#{name} is (\d+)/, 1].to_i
  RUBY

  def test_a_first_call_counts_as_later_ones_do
    assert_equal "[0, 0, 0]\n[7, 7, 7]\n[3, 3, 3]\n1\n", output(<<~RUBY)
      class Item
        LIMIT = 3
        def initialize = @a = @b = @c = @d = @e = LIMIT
        def self.pair = [new, new]
      end
      p Array.new(3) { spent(:allocations) { nil } }
      p Array.new(3) { spent(:allocations) { Item.pair + Item.pair } }
      p Array.new(3) { spent(:allocations) { Profiler.event(:search, :all) { Item.pair } } }
      p Array.new(3) { spent(:allocations) { [[[1]].inspect, [[1]] == [[1]], [[1]].hash] } }.uniq.size
    RUBY
  end

  def test_the_limit_is_exact_and_the_block_runs_once
    assert_equal "nil\n\"Over budget: allocations is 11, and the limit is 10\"\n[2, 2, :value]\n", output(<<~RUBY)
      runs = 0
      text = +"text"
      p failure(allocations: 10) { runs += 1; 10.times { text.dup } }
      p failure(allocations: 10) { runs += 1; 11.times { text.dup } }.lines(chomp: true).first
      p [runs, assertions, assert_profile(allocations: 0) { :value }]
    RUBY
  end

  # The interpreter makes no String for these parts, and YJIT's code does.
  def test_code_that_a_jit_has_compiled_counts_the_same
    assert_equal "[100]\n", output(<<~'RUBY')
      def title(kind, digit) = "#{kind} #{digit}"
      def titles = 100.times { title(:page, 7) }
      100.times { titles }
      p Array.new(40) { spent(:allocations) { titles } }.uniq
    RUBY
  end

  def test_other_threads_recordings_and_limits_change_nothing
    slow!
    counts = output(<<~RUBY).lines
      KEPT = []
      def work
        Profiler.event(:search, :all) { Array.new(600) { |n| "x" * n }.sort_by { |text| -text.dup.size } }
        GC.start(full_mark: false)
        3.times { KEPT << Object.new; Thread.pass }
      end
      NAMES = %i[allocations allocated_bytes retained search]
      def each_alone = NAMES.map { |name| spent(name) { work } }
      p each_alone
      p(NAMES.map { |name| spent(name, **(NAMES - [name]).to_h { [_1, 1 << 30] }) { work } })
      done = false
      other = Thread.new { (Profiler.event(:search, :other) { KEPT[0] = +"other" }; Thread.pass) until done }
      [{ allocations: true, events: true }, { heap: true, allocations: 7, interval: 200 }].each do |options|
        Profiler.run(**options) { p each_alone }
      end
      done = true
      other.join
    RUBY

    assert_equal [counts.first] * 4, counts
    assert_match(/\A\[\d{4}, \d{6}, 3, 1\]$/, counts.first)
  end

  def test_the_finalizers_of_earlier_garbage_do_not_count
    assert_equal "0\n", output(<<~RUBY)
      FINALIZER = proc { Object.new }
      old = Array.new(100) { Object.new.tap { |object| ObjectSpace.define_finalizer(object, FINALIZER) } }
      assert_profile(allocations: 0) { nil }
      4.times { GC.start }
      old.clear
      p(failure(allocations: 0) { GC.start }.to_s[/(\\d+) Object/, 1].to_i / 10)
    RUBY
  end

  def test_what_ruby_has_already_interned_changes_nothing_but_a_leak_of_it_shows
    assert_equal "1\n20\n", output(<<~'RUBY')
      def names = Array.new(20) { |n| ["name #{n}".to_sym, { "key #{n}" => 1 }] }
      KEPT = []
      fresh = spent(:allocations) { names }
      KEPT << Array.new(20) { |n| -"name #{n}" }
      p [fresh, *Array.new(2) { spent(:allocations) { KEPT << names } }].uniq.size
      CACHE = {}
      p spent(:retained) { 20.times { |n| CACHE["entry #{n}"] = 1 } }
    RUBY
  end

  def test_a_thread_that_the_block_starts_counts
    assert_match(/\(50 Object/, output("puts failure(allocations: 0) { Thread.new { 50.times { Object.new } }.join }"))
  end

  def test_bytes_are_the_final_size_of_each_object
    assert_equal "true\n", output(<<~RUBY)
      require "objspace"
      def grow = (+"").tap { |text| 2000.times { text << "0123456789".freeze; Object.new } }
      expected = ObjectSpace.memsize_of(grow) + (2000 * ObjectSpace.memsize_of(Object.new))
      found = spent(:allocated_bytes) { grow && GC.start }
      p (expected..(expected + 400)).cover?(found) || [expected, found]
    RUBY
  end

  def test_retained_counts_only_what_outlives_the_block
    assert_equal "[0]\n[5]\n", output(<<~'RUBY')
      CACHE = []
      p Array.new(10) { spent(:retained) { Array.new(50) { |n| "item #{n}"[/\d+/] } } }.uniq
      p Array.new(10) { spent(:retained) { 50.times { |n| Object.new.then { CACHE << _1 if n % 10 == 0 } } } }.uniq
    RUBY
  end

  def test_a_stale_word_on_the_machine_stack_retains_nothing_but_a_variable_or_a_finalizer_does
    assert_equal "0\n6\ntrue\n", output(<<~RUBY)
      #{extension("stack_word")}
      def made = Array.new(5) { Object.new }
      def holding(object) = proc { object }
      def kept_in_a_variable(kept = nil) = spent(:retained) { kept = made }
      p with_stack_word { spent(:retained) { leave_in_stack_word(made) } }
      p kept_in_a_variable
      p spent(:retained) { made.each { ObjectSpace.define_finalizer(_1, holding(_1)) } } >= 5
    RUBY
  end

  def test_a_failure_lists_the_lines_and_events_that_spent_it
    File.write("#{dir}/cart.rb", <<~RUBY)
      class Cart
        def total
          30.times { Object.new }
          2.times { Profiler.event(:search, "a\\e[31m".freeze) { [] } }
        end
      end
    RUBY

    assert_equal <<~'TEXT', output(<<~RUBY)
      the cart
      Over budget: allocations is 32, and the limit is 5
        30  cart.rb:3 in Cart#total  (30 Object)
         2  cart.rb:4 in Cart#total  (2 Array)
      Over budget: search is 2, and the limit is 1
        2  a\e[31m  cart.rb:4
    TEXT
      require "./cart"
      cart = Cart.new
      puts failure("the cart", allocations: 5, search: 1, http: 0) { cart.total }
    RUBY
  end

  def test_loading_is_named_as_such
    File.write("#{dir}/late.rb", "class Late; end; 99.times { Late.new }")

    assert_match(/^ +\d+  loading files, .*\(99 Late\b/,
                 output('autoload :Late, "./late"; puts failure(allocations: 0) { [Late] }'))
  end

  def test_a_limit_that_could_never_fail_is_refused
    lines = output(<<~RUBY).lines
      [{}, { alocations: 5 }, { queries: 0 }, { cpu: 5 }, { sql: -1 }, { sql: 1.5 }, { event: 0 }]
        .each { |limits| puts failure(**limits) { nil } }
      puts failure(sql: 0)
      p failure("sqs" => 0, search: 0) { nil }
    RUBY

    [/give a limit/, /did you mean allocations:/, /did you mean sql:/, /profiler compare/, /not -1/, /not 1.5/,
     /neither a limit/, /needs a block/, /\Anil$/].zip(lines) { |pattern, line| assert_match pattern, line }
  end

  def test_an_error_passes_through_and_ends_the_recording
    assert_equal "\"boom\"\n0\n1\n", output(<<~RUBY)
      begin
        assert_profile(allocated_bytes: 0) { raise "boom" }
      rescue RuntimeError => e
        p e.message
      end
      p ObjectSpace.each_object(Profiler::Recording).count(&:running?)
      p spent(:allocations) { Object.new }
    RUBY
  end

  private

  def output(code) = assert_ruby(PRELUDE + code).out
end
