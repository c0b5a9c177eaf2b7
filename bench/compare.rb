# frozen_string_literal: true

# How often `profiler compare --fail-over 10` fails the same code, and a loop that is 30% longer, while another process
# loads the machine. The argument is the number of comparisons of each kind: 10, or for the figures in the docs 100.
require "json"
require "shellwords"
require_relative "support/bench"

COUNT = Integer(ARGV.fetch(0, 10))
EXECUTABLE = File.expand_path("../exe/profiler", __dir__)
STEPS = 300_000
WORK = "def work(steps) = steps.times { |n| n.to_s }; work(Integer(ARGV[0]))"
# It fights for the caches and the memory bus as well as for a core.
LOAD = "kept = []; loop { kept[rand(200_000)] = 'x' * rand(500) }"

def command(steps) = [RbConfig.ruby, "--disable-gems", "-e", WORK, steps.to_s].shelljoin

def compare(steps)
  words = [RbConfig.ruby, EXECUTABLE, "compare", "--quiet", "--json", "--fail-over", "10"]
  found = JSON.parse(IO.popen([*words, command(STEPS), command(steps), { err: File::NULL }], &:read))
  warn "#{steps} steps: #{found.values_at("verdict", "runs", "percent").join(" ")}"
  found
end

def share(results, &) = 100.0 * results.count(&) / results.size
def median(results, key) = results.map { |result| result[key] }.sort[results.size / 2]

def summarize(table, title, results, **target)
  table.row "#{title}: failed", share(results) { _1["verdict"] == "fail" }, unit: "%", **target
  table.row "#{title}: undecided", share(results) { _1["verdict"] == "undecided" }, unit: "%"
  table.row "#{title}: median change", median(results, "percent"), unit: "%"
  table.row "#{title}: mean runs of each", results.sum { _1["runs"] }.fdiv(results.size)
  table.row "#{title}: a method was listed", share(results) { _1["methods"].any? }, unit: "%"
end

load = spawn(RbConfig.ruby, "-e", LOAD)
begin
  Bench.table("#{COUNT} comparisons of each kind, at a limit of 10%") do |table|
    same, slower = Array.new(COUNT) { [compare(STEPS), compare(STEPS * 13 / 10)] }.transpose
    table.row "CPU of one run", median(same, "before") / 1e6, unit: "ms"
    summarize(table, "same code", same, at_most: 2)
    table.row "same code: the interval held 0", share(same) { (_1["low"].._1["high"]).cover?(0) }, unit: "%"
    summarize(table, "30% longer", slower, at_least: 95)
  end
ensure
  Process.kill(:KILL, load)
  Process.wait(load)
end
