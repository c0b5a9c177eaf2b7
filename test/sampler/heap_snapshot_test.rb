# frozen_string_literal: true

require_relative "../support/sampler_test_case"

class HeapSnapshotTest < SamplerTest
  parallelize_me!

  # Each kind of holder, with objects of a class that nothing else has.
  HOLDERS = <<~RUBY
    %w[Constant Private Memo Shared Global Local Variable Member Closure Queued Stacked Stored].each do |name|
      Object.const_set("In\#{name}", Class.new)
    end
    def three(type) = Array.new(3) { type.new }
    module Shop
      Entry = Struct.new(:items)
      LOG = { "first key" => three(InConstant), "second key" => "a secret" * 100 }
      HIDDEN = three(InPrivate)
      private_constant :HIDDEN
      class Audit
        @@all = three(InShared)
        def self.remember = @memo ||= three(InMemo)
        def self.subscribe(items) = (@blocks ||= []) << proc { items }
      end
    end
    def fill
      Shop::Audit.remember
      Shop::Audit.subscribe(three(InClosure))
      $global = three(InGlobal)
      $entry = Shop::Entry.new(three(InMember))
      $queue = Queue.new(three(InQueued))
      Thread.current[:local] = three(InLocal)
      Thread.current.thread_variable_set(:variable, three(InVariable))
      Fiber[:stored] = three(InStored) if Fiber.respond_to?(:[])
      $fiber = Fiber.new { three(InStacked).then { Fiber.yield || _1 } }.tap(&:resume)
    end
    fill
    on_the_stack = [*Shop::LOG["first key"], *$global, *Thread.current[:local]]
  RUBY

  PATHS = {
    "InConstant" => %w[Shop::LOG Hash Array], "InPrivate" => %w[Shop::HIDDEN Array], "InGlobal" => %w[$global Array],
    "InMemo" => ["Shop::Audit @memo", "Array"], "InShared" => ["Shop::Audit @@all", "Array"],
    "InLocal" => %w[Thread.current[:local] Array], "InMember" => %w[$entry Shop::Entry .items Array],
    "InVariable" => %w[Thread.current.thread_variable_get(:variable) Array], "InQueued" => %w[$queue Thread::Queue],
    "InClosure" => ["Shop::Audit @blocks", "Array", "Proc (script.rb:13)", "Array"],
    "InStacked" => %w[$fiber Fiber (stack) Array]
  }.freeze

  def test_each_step_is_named_as_the_code_does_and_lasting_roots_come_first
    heap = snapshot(HOLDERS)
    paths = feature?(:fiber_storage) ? PATHS.merge("InStored" => %w[Fiber[:stored] Array]) : PATHS

    assert_equal({ "retained_objects" => "count", "retained_space" => "bytes" }, heap.types)
    assert_equal "retained_space", heap.default_type
    paths.each { |type, path| assert_equal({ [*path, type] => 3 }, paths_of(heap, type)) }
    assert_empty heap.strings.grep(/secret|(first|second) key|0x\h{8}|RubyVM::Env|imemo/)
    assert_operator heap.stats[:pause_ns], :>, 0
  end

  def test_steps_are_placed_in_the_code
    frames = snapshot(HOLDERS).samples.flat_map(&:frames).to_h { [_1.name, [File.basename(_1.file), _1.line]] }

    assert_equal [["script.rb", 7], ["script.rb", 10], ["script.rb", 13], ["<cfunc>", 0]],
                 frames.values_at("Shop::LOG", "Shop::Audit @memo", "Proc (script.rb:13)", "Hash")
  end

  def test_an_autoloaded_class_is_placed_in_its_file_and_nothing_is_loaded
    File.write("#{dir}/line_item.rb", "class LineItem\n  def price = 1\nend")
    heap = snapshot(<<~RUBY)
      autoload :LineItem, File.expand_path("line_item.rb")
      autoload :Never, File.expand_path("missing.rb")
      $item = LineItem.new
      $item.respond_to?(:lacking) || LineItem.respond_to?(:lacking) || $item.then { _1.inspect }
    RUBY

    assert_equal "#{dir}/line_item.rb", heap.samples.find { _1.names == %w[$item LineItem] }.frames.last.file
  end

  def test_two_runs_give_the_same_paths
    one, other = Array.new(2) do
      heap = snapshot(<<~RUBY)
        #{HOLDERS}
        $anonymous = Class.new(InGlobal).new
        Thread.current[:"key_\#{$$}00"] = [InLocal.new]
      RUBY
      heap.samples.select { _1.labels["class"].match?(/\bIn[A-Z]/) }.to_h { [_1.names, _1.amounts] }
    end

    assert_includes one.keys, ["$anonymous", "anonymous InGlobal"]
    assert_equal one, other
  end

  def test_a_shared_object_counts_once_at_its_nearest_root_and_garbage_never
    found = told(<<~RUBY)
      require "objspace"
      class Text < String; end
      GC.disable
      Thread.new { Array.new(1000) { Text.new } && nil }.join
      NEAR = Array.new(100) { Text.new("x" * 5000) }
      FAR = [[NEAR.dup, NEAR.reverse]]
      tell heap: Profiler.heap_snapshot, bytes: NEAR.sum { ObjectSpace.memsize_of(_1) }
    RUBY

    assert_equal({ %w[NEAR Array Text] => 100 }, paths_of(found[:heap], "Text").select { |path, _| path[0] =~ /AR\z/ })
    assert_operator paths_of(found[:heap], "Text").values.sum, :<, 110
    assert_equal found[:bytes], found[:heap].total(:retained_space, under: "NEAR", class: "Text")
  end

  def test_lists_trees_and_graphs_collapse
    heap = snapshot(<<~RUBY)
      class Link; def initialize(rest) = @rest = rest; end
      Branch = Struct.new(:left, :right)
      class Odd < Link; end
      class Even < Link; end
      def tree(depth) = depth.zero? ? nil : Branch.new(tree(depth - 1), tree(depth - 1))
      $list = 1_000_000.times.inject(nil) { |rest, _| Link.new(rest) }
      $tree = tree(15)
      $nested = 100_000.times.inject(nil) { |rest, _| [{ rest: }] }
      $mixed = 100_000.times.inject(nil) { |rest, index| (index.odd? ? Odd : Even).new(rest) }
    RUBY

    assert_equal({ %w[$list Link] => 1_000_000 }, paths_of(heap, "Link"))
    assert_equal({ %w[$tree Branch] => 32_767 }, paths_of(heap, "Branch"))
    { "$nested" => 200_000, "$mixed" => 100_000 }.each do |root, count|
      assert_equal count, heap.total(:retained_objects, under: root)
      assert_operator heap.samples.count { _1.under?(root) }, :<, 10
    end
  end

  def test_a_tangle_of_many_classes_is_bounded_and_spoils_no_other_root
    slow!
    found = told(<<~RUBY)
      types = Array.new(40) { Object.const_set("Knot\#{_1}", Struct.new(:a, :b, :c)) }
      random = Random.new(1)
      KNOTS = 200_000.times.with_object([]) { |_, all| all << types.sample(random:).new }.then do |all|
        all.each_with_index { |knot, at| 3.times { knot[_1] = all[(3 * at) + _1 + 1] } }.first
      end
      DEEP = %w[A B C D E F G H I J K L M N].inject(nil) { Object.const_set(_2, Struct.new(_2.to_sym)).new(_1) }
      heap = Profiler.heap_snapshot
      rows = heap.report(tree: true, focus: "DEEP")["tree"].map { _1["name"] }
      tell knots: heap.total(:retained_objects, focus: "KNOTS"), rows:,
           paths: Profiler.const_get(:Tables).of(heap).stack_parents.size
    RUBY

    assert_equal 200_000, found[:knots]
    assert_operator found[:paths], :<, 45_000
    assert_equal %w[DEEP N .N M .M], found[:rows].first(5)
    assert_equal 28, found[:rows].size
  end

  def test_a_threads_stack_has_one_path_whether_or_not_it_has_used_fibers
    heap = snapshot(<<~RUBY)
      class Local; end
      ready = Queue.new
      [-> {}, -> { Fiber.current }].each { |first| Thread.new { first.call; [Local.new].then { (ready << 1) && sleep && _1 } } }
      2.times { ready.pop }
    RUBY

    assert_equal(2, heap.total(:retained_objects, class: "Local") { _1.names - ["Array"] == %w[Thread (stack) Local] })
  end

  def test_a_heap_recording_says_where_objects_were_allocated
    heap = snapshot(<<~RUBY)
      class Kept; end
      KEPT = Array.new(5) { Kept.new }
      Profiler.start(heap: true, allocations: 1)
      7.times { KEPT << Kept.new }
    RUBY
    counts = heap.samples.select { _1.names == %w[KEPT Array Kept] }
                 .to_h { [_1.labels["allocated_at"], _1.amounts["retained_objects"]] }

    assert_equal({ nil => 5, "#{dir}/script.rb:4" => 7 }, counts)
  end

  def test_retainers_tell_apart_the_objects_of_one_line
    found = told(<<~RUBY)
      class Entry; def initialize = @name = "x" * 100; end
      LOG = {}
      recording = Profiler::Recording.start(retainers: true, allocations: 1)
      [LOG, LOG, $other = {}].each_with_index { |holder, round| 10.times { holder[[round, _1].hash] = Entry.new } }
      tell flushed: recording.flush, stopped: recording.stop
    RUBY

    found.each_value do |heap|
      counts = ["LOG > Hash > Entry", "LOG > Hash > Entry @name > String", "$other > Hash > Entry"].map do |retainer|
        heap.total(:inuse_objects, retainer:)
      end

      assert_equal [20, 20, 10], counts
      assert_equal(0, heap.total(:inuse_objects) { !_1.labels.key?("retainer") })
    end
    assert_equal 30, found[:flushed].total(:alloc_objects, class: "Entry")
  end

  def test_a_long_retainer_keeps_its_root_and_its_end
    heap = profile("$root = TYPES.inject(Last.new) { _2.new(_1) }", "retainers: true, allocations: 1",
                   setup: <<~RUBY)
                     class Last; end
                     TYPES = Array.new(60) { Object.const_set("Wräpper\#{"é" * 20}\#{_1}", Struct.new(:"inner\#{_1}")) }
                   RUBY
    retainer = heap.samples.find { _1.labels["class"] == "Last" && _1.labels["retainer"] }.labels["retainer"]

    assert_match(/\A\$root > Wräpperé+59 \.inner59 > .* > \.\.\. .* \.inner0 > Last\z/, retainer)
    assert_operator retainer.bytesize, :<=, 1024
  end

  private

  def snapshot(script) = told("#{script}\ntell heap: Profiler.heap_snapshot").fetch(:heap)

  def paths_of(heap, type)
    heap.samples.select { _1.labels["class"] == type }.to_h { [_1.names, _1.amounts["retained_objects"]] }
  end
end
