# frozen_string_literal: true

require "timeout"
require "zlib"
require_relative "../support/work"
require_relative "upheavals"

# What has broken profilers, each a few milliseconds long. A hazard knows its own result, and raises when it differs.
class Hazards
  include Upheavals
  include Work

  class Changed < StandardError; end

  Link = Struct.new(:rest)

  def self.once = yield

  # This is what makes a walk in the handler fault. A class body cannot be written inside a method.
  IN_CLASS_BODY = proc do
    1000.times do
      class Scratch; Hazards.once { Hazards.once { Hazards.once { proc { 1 } } } }; end # rubocop:disable Lint/ConstantDefinitionInBlock
    end
  end

  # These are left out of an unprofiled run, which has no `options`.
  OF_THE_PROFILER = %i[labels recordings killed_while_recording starts_from_many_threads heap_snapshots
                       spans_of_a_folder own_stacks stuck_requests kept_objects events].freeze

  def self.names = (public_instance_methods(false) + Upheavals.public_instance_methods).sort

  def initialize(random, options)
    @random = random
    @options = options
  end

  def arithmetic = same(17_711) { fibonacci(22) }
  def counting = same(:bottom) { descend(@random.rand(1..8)) { count(100_000) || :bottom } }
  def deep_stack = same(:bottom) { descend(@random.rand(1..2000)) { count(50_000) || :bottom } }
  def garbage = same(2000) { Array.new(2000) { |index| [index.to_s, { index => "x" * (index % 700) }] }.size }
  def collection = GC.start(full_mark: @random.rand(8).zero?, immediate_sweep: heads?)
  def compaction = @random.rand(8).zero? && GC.compact

  def moving_environments
    same(300) { Array.new(300) { once { once { once { heads? ? proc { 1 }.call : binding && 1 } } } }.sum }
    IN_CLASS_BODY.call
  end

  def redefinition
    owner = Class.new
    10.times do |index|
      owner.remove_method(:go) if index.positive?
      owner.class_eval("def go = #{index}", __FILE__, __LINE__) # def go = 1
      object = owner.new
      same(index * 500) { Array.new(500) { object.go }.sum }
    end
  end

  def labels
    100.times do
      Profiler.with_labels(request: @random.rand(1 << 40), "caf\xE9" => +"x") do
        count 1000
        Profiler.label(endpoint: "page #{@random.rand(50)}")
      end
    end
  end

  # Names without end, in events that nest, raise, and are left open by a fiber.
  def events
    50.times do |index|
      same(index) { Profiler.event(:outer, "page #{@random.rand(1 << 20)}") { count(500) || index } }
      raises(IOError) { Profiler.event(:outer, "caf\xE9") { Profiler.event(:sql, "SELECT 1") { raise IOError } } }
    end
    Fiber.new { Profiler.event(:outer, "abandoned") { Fiber.yield } }.resume
    raises(LoadError) { require "no/such/file" }
  end

  def fibers
    all = Array.new(30) do |index|
      Fiber.new do
        Profiler.with_labels(index:) do
          loop do
            count(500) || Fiber.yield(index)
          end
        end
      end
    end
    3.times { same(435) { all.sum(&:resume) } }
    all.first(10).each { |fiber| raises(IOError) { fiber.raise(IOError) } }
  end

  def enumerators = same([[0, 0], [1, 1], [2, 2]]) { (0..2).each.zip((0..).each) }
  def threads = same(28) { Array.new(8) { |index| Thread.new { count(5000) || index } }.sum(&:value) }

  def interrupts
    started = Queue.new
    thread = Thread.new do
      (started << 1) && loop do
        Profiler.with_labels(a: 1) do
          Array.new(50) do
            +"x"
          end
        end && Thread.pass
      end
    end
    started.pop
    heads? ? same(nil) { thread.kill.value } : raises(IOError) { thread.tap { _1.raise(IOError) }.join }
  end

  def timeouts = raises(Timeout::Error) { Timeout.timeout(0.001) { loop { Array.new(50) { +"x" } && Thread.pass } } }
  def exceptions = 100.times { raises(KeyError) { descend(20) { {}.fetch(:missing) } } }
  def vm_stack_overflow = raises(SystemStackError) { Fiber.new { descend(1 << 30) { nil } }.resume }

  def pipes
    IO.pipe do |reader, writer|
      thread = Thread.new { 20.times { writer.write("x" * 5000) } }
      same(100_000) { reader.read(100_000).size }
      thread.join
    end
  end

  def without_gvl
    text = @random.bytes(100) * 2000
    same(text) { Zlib.inflate(Zlib.deflate(text)) }
  end

  def directories
    same(Dir.glob("*", base: RbConfig::CONFIG["rubylibdir"])) { Dir.children(RbConfig::CONFIG["rubylibdir"]).sort }
  end

  def finalizers = 50.times { ObjectSpace.define_finalizer(Object.new, FINALIZER) }
  def signals = %w[USR1 URG].each { |name| Process.kill(name, Process.pid) }
  def spawning = heads? ? same("ok\n") { `echo ok` } : same([true] * 3) { Array.new(3) { system("true") } }

  def crowds
    gate = Queue.new
    all = Array.new(100) { |index| Thread.new { gate.pop || index } }
    all.first(30).each(&:kill)
    gate.close
    same((30...100).sum) { all.each(&:join).drop(30).sum(&:value) }
  end

  def starts_from_many_threads
    all = Array.new(4) do
      Thread.new { Profiler::Recording.start(interval: 100).tap { count(2000) || Thread.pass }.stop.class }
    end
    same([Profiler::Profile]) { all.map(&:value).uniq }
  end

  def recordings
    recording = Profiler::Recording.start(**@options.call, threads: heads? ? :all : :current, heap: false,
                                                           retainers: false)
    send(%i[arithmetic garbage fibers threads pipes].sample(random: @random))
    recording.public_send(%i[flush snapshot totals finish].sample(random: @random))
    heads? ? recording.discard : same(true) { recording.stop.to_pprof.size.positive? }
  end

  # What a budget does, but for taking the JIT away.
  def kept_objects
    recording = Profiler::Recording.start(threads: :current, allocations: 1, heap: true).__send__(:skip_interned)
    recording.__send__(:keep_alive, @random.rand(1 << 20))
    Profiler.const_get(:Sampler).run_block(heads?) { garbage && compaction }
    recording.__send__(:keep_alive, 0) if heads?
    recording.discard
  rescue Profiler::UnsupportedError
    nil # A Ractor is running.
  end

  # Writing, pruning and reading a continuous folder all give up the GVL.
  def spans_of_a_folder
    require "profiler/files/window_directory"
    folder = Profiler.const_get(:WindowDirectory).new("continuous-#{object_id}", max_bytes: 5000, max_age: 60)
    profile = Profiler::Recording.start(timeline: true).tap { garbage }.stop
    folder.add(Profiler.const_get(:WindowName).of(Time.now, Process.pid)) { |path| profile.export(path) }
    browser = Profiler::Browser.new(directory: folder.path, authorize: proc { true })
    %w[/continuous /span.pb.gz].each do |path|
      same(200) { browser.call("REQUEST_METHOD" => "GET", "PATH_INFO" => path, "QUERY_STRING" => "since=1h").first }
    end
  end

  def heap_snapshots
    list = 500.times.inject(nil) { |rest, _| Link.new(rest) }
    heap = Profiler.heap_snapshot
    same(true) { heap.total(:retained_objects, labels: { class: Link.name }) >= 500 && !list.nil? }
  end

  def own_stacks = same("Hazards#own_stacks") { Profiler.stacks.find { _1["gvl"] }["frames"].first["name"] }

  # Now and then one keeps the GVL for long enough that the native thread reports it.
  def stuck_requests
    lines = Queue.new
    lines.define_singleton_method(:warn) { |text| push(text) }
    app = lambda do |_env|
      garbage
      "password".crypt("$6$rounds=1500000$salt") if @random.rand(20).zero?
      sleep 0.005 while lines.empty?
      [200, {}, [lines.pop]]
    end
    stack = Profiler::Middleware.new(app, stuck_after: 0.02, fraction: 0.5, interval: 100, max_files: 5, logger: lines)
    same(true) { stack.call({ "PATH_INFO" => "/" })[2].first.match?(/is stuck after|went to standard error/) }
  end

  def killed_while_recording
    held = Queue.new
    thread = Thread.new { (held << Profiler::Recording.start(threads: :current, interval: 100)) && loop { held.size && Thread.pass } }
    recording = held.pop
    thread.kill.join
    same(Profiler::Profile) { recording.stop.class }
  end

  FINALIZER = proc { Array.new(5) { +"x" } }

  private

  def heads? = @random.rand(2).zero?
  def once = yield
  def fibonacci(number) = number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2)

  def same(expected)
    actual = yield
    raise Changed, "expected #{expected.inspect[0, 200]}, got #{actual.inspect[0, 200]}" unless expected == actual
  end

  def raises(error)
    yield
    raise Changed, "#{error} was lost"
  rescue error
    nil
  end
end
