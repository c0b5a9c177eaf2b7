# frozen_string_literal: true

require_relative "helper"
require_relative "../support/command_line"

# `profiler heap` and --retainers, on live processes.
class HeapTest < IntegrationTest
  include CommandLine

  LEAKS = File.expand_path("../support/blog/leaks.rb", __dir__)
  HOLDERS = ["Leaks::SEEN > Hash > Array > Post", "Leaks @memo > Hash > Array > Post",
             "Leaks::OUTBOX > Thread::Queue > Array > Post", "Thread.current[:trail] > Array > Post",
             "ActiveSupport::Notifications @notifier > ... > Proc (leaks.rb:21) > Array > Post"].freeze

  # Each process notes when its walk begins and ends.
  CLUSTER = <<~RUBY
    Profiler.listen
    Profiler.const_get(:HeapSnapshot).singleton_class.prepend(Module.new do
      def note(word) = File.write("walks", word, mode: "a")
      def take = note("(").then { super() }.tap { sleep 0.05; note(")") }
    end)
    2.times { |index| fork { LOG = Array.new(1000) { "x" * 2000 }; File.write("ready\#{index}", ""); sleep } }
    sleep
  RUBY

  def test_a_cluster_is_walked_one_process_at_a_time
    with_cluster do |pid|
      result = profiler("heap", pid.to_s, "-o", "heap.pb.gz")
      heap = Pprof.read(path("heap.pb.gz"))

      assert_equal [0, "#{path("heap.pb.gz")}\n", "()()()"], [result.status, result.out, File.read(path("walks"))]
      assert_match(/^ +3.9\d MiB .* 2002 +LOG > Array > String +target.rb:6$/, result.err)
      assert_equal 3, heap.samples.map { |sample| sample.labels["pid"] }.uniq.size
    end
  end

  def test_a_refusal_is_passed_on
    write("target.rb", 'Profiler.listen; Ractor.new { sleep }; File.write("ready", ""); sleep')
    in_background(*RUBY, "-rprofiler", "target.rb", env: UNBUNDLED) do |pid, waiter|
      wait_for_file("ready")

      assert_fails 1, /no snapshot from process #{pid}: .*not safe beside other Ractors/, "heap", pid.to_s
      assert_predicate waiter, :alive?
    end
    assert_empty Dir.glob("*.pb.gz", base: dir)
  end

  def test_bad_arguments_are_usage_errors
    [[], %w[0], %w[abc], %w[1 2]].each { |words| assert_fails 2, /process|pid/, "heap", *words }
  end

  def test_run_pairs_a_line_with_its_holder
    write("leak.rb", "LOG = {}\n2000.times { LOG[_1] = 'x' * 1000 }")
    result = assert_success run_command(*PROFILER, *%w[run --retainers --allocations 5 --], RbConfig.ruby, "leak.rb")

    assert_match(%r{MiB +\d+\.\d% +\+/- [\d.]+ KiB +allocated at leak.rb:2 +held by LOG > Hash > String$}, result.err)
  end

  def test_each_leak_of_a_rails_app_is_named_by_its_holder
    newer_gems!
    assert_ruby(<<~RUBY, env: { "DATABASE_URL" => "sqlite3:#{path("blog.db")}" })
      require #{LEAKS.dump}
      Leaks.leak(-1)
      Profiler.heap_snapshot.export("before.pb.gz")
      Profiler.run(retainers: true, allocations: 5, out: "live.pb.gz") { 100.times { Leaks.leak(_1) } }
      Profiler.heap_snapshot.export("after.pb.gz")
    RUBY

    ["report after.pb.gz --app", "diff before.pb.gz after.pb.gz", "report live.pb.gz -t inuse_space"].each do |line|
      text = text_of(*line.split, "--limit", "5")

      HOLDERS.each { |holder| assert_match(/ #{Regexp.escape(holder)}(  |$)/, text) }
    end
  end

  private

  def with_cluster
    write("target.rb", CLUSTER)
    in_background(*RUBY, "-rprofiler", "target.rb", env: UNBUNDLED) do |pid, _waiter|
      %w[ready0 ready1].each { |name| wait_for_file(name) }
      yield pid
    end
  end
end
