# frozen_string_literal: true

require_relative "helper"
require "json"
require "shellwords"

# `profiler compare`, on real commands. Verdicts are of exact counts, so that no test depends on the machine.
class CompareTest < IntegrationTest
  slow!

  def setup
    Dir.mkdir(path("scratch"))
    write("work.rb", <<~RUBY)
      File.write("order", ARGV[0], mode: "a")
      round = File.read("order").count(ARGV[0])
      def make(count) = count.times { Object.new }
      make(eval(ARGV[1]))
      puts "noise"
    RUBY
  end

  def test_cpu_time_in_turns_after_a_warm_up
    result = assert_success(compare(work("a", 1000), work("b", 300_000), "--runs", "3", "--json", "-o", "new/a.html"))
    found = JSON.parse(result.out)

    assert_equal ["cpu", 3, [3, 3]], [found["type"], found["runs"], found["totals"].map(&:size)]
    assert_in_delta 100.0 * (found["totals"][1].sum.fdiv(found["totals"][0].sum) - 1), found["percent"], 0.001
    assert_match(/\A(ab|ba){4}\z/, File.read(path("order")))
    assert_equal ["Warming up", *(1..3).map { "Round #{_1} of 3" }, "Wrote new/a.html"], result.err.lines(chomp: true)
    assert_path_exists path("new/a.html")
    assert_empty Dir.children(path("scratch"))
  end

  def test_one_more_object_fails_a_limit_of_zero
    result = count(work("a", 100), work("b", 101), "--fail-over", "0", "--format", "markdown")

    assert_equal 1, result.status.exitstatus
    assert_match(/^\| \*\*Total\*\* \| 10\d \| 10\d \| \+[\d.]+% \|/, result.out)
    assert_includes result.err, "Fail: B is over the limit of 0%, after 2 runs of each."
  end

  def test_it_runs_on_until_the_interval_is_clear
    result = assert_success(count(work("a", 1000), work("b", "1000 + round % 2 * 40"), "--fail-over", "20"))

    assert_includes result.out, "Pass: B is within the limit of 20%, after 4 runs of each."
  end

  def test_at_the_cap_it_is_undecided
    result = count(work("a", 1000), work("b", "1000 + round % 2 * 400"), *%w[--fail-over 20 --max-runs 3 --json])

    assert_equal [3, "undecided", 3], [result.status.exitstatus, *JSON.parse(result.out).values_at("verdict", "runs")]
  end

  def test_a_command_that_fails_is_an_error
    { work("b", "round == 2 ? abort('out of luck') : 1") => /  out of luck\nprofiler: command B \(.*\) exited with 1$/,
      work("b", "Process.wait(fork { Process.kill(:KILL, $$) })") => /cannot be measured: .* was killed/,
      "true" => /left no profile/ }.each do |line, message|
      result = compare(work("a", 1), line, "--fail-over", "10")

      assert_equal [1, ""], [result.status.exitstatus, result.out]
      assert_match message, result.err
    end
  end

  def test_a_wrong_command_line_runs_nothing
    [%w[--runs 1], %w[--max-runs 5], %w[--out diff.txt], %w[--format html], %w[--since 5m], %w[third]].each do |words|
      assert_equal 2, compare("touch ran", "touch ran", *words).status.exitstatus, words.inspect
    end
    refute_path_exists path("ran")
  end

  def test_a_signal_ends_the_command_too
    line = work("a", "File.write('pid', $$) && sleep")
    in_background(*PROFILER, "compare", line, line, env: environment) do |pid, waiter|
      child = eventually("the command") { File.size?(path("pid")) && File.read(path("pid")).to_i }
      Process.kill(:INT, pid)

      assert_equal 130, status_of(waiter).exitstatus
      eventually("its end") { !running?(child) }
    end
  end

  def test_commands_do_not_inherit_the_bundle
    write("Gemfile", "")
    line = "test -z \"$BUNDLE_GEMFILE\" && #{work("a", 1)}"

    assert_success run_command(RbConfig.ruby, Gem.bin_path("bundler", "bundle"), "exec", *PROFILER,
                               "compare", line, line, "--runs", "2")
  end

  private

  def environment = UNBUNDLED.merge("TMPDIR" => path("scratch"))
  def work(name, objects) = [RbConfig.ruby, "--disable-gems", "work.rb", name, objects.to_s].shelljoin
  def compare(*words) = run_command(*PROFILER, "compare", *words, env: environment)
  def count(*words) = compare(*words, "--type", "alloc_objects", "--focus", "Object#make", "--runs", "2")

  # An orphan stays a zombie where nothing reaps it.
  def running?(pid)
    !File.read("/proc/#{pid}/stat").match?(/\) Z /)
  rescue Errno::ENOENT, Errno::ESRCH
    false
  end
end
