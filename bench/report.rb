# frozen_string_literal: true

# `profiler report`, `diff` and `merge` beside `go tool pprof`, on 100,000 distinct stacks of depth 100, and then the
# report on ten times as many. PART=pprof or PART=growth runs one of the two.
require "profiler"
require "tmpdir"
require_relative "support/bench"

STACKS = 100_000
DEPTH = 100
PARTS = ENV.fetch("PART", "pprof,growth").split(",")
EXECUTABLE = File.expand_path("../exe/profiler", __dir__)
REPORT = 'at_exit { puts File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1] }; load ARGV.shift'

# Each stack leaves an earlier one at a random depth, so half of its frames are nodes of its own, on average.
def generate(count, path, seed = 1)
  random = Random.new(seed)
  tables = Profiler.const_get(:Tables).create
  tables.add_column("wall", "nanoseconds")
  frames = Array.new(5000) do |n|
    tables.add_frame(tables.add_function("Module#{n / 20}#method_#{n}", "/app/f#{n / 20}.rb", n), n + 1, 0, false, 0)
  end
  stacks = [0]
  while tables.row_count < count
    shared = tables.path(stacks.sample(random:)).first(random.rand(DEPTH))
    first = random.rand(frames.size - DEPTH)
    stacks << tables.add_stack(0, shared + frames[first, DEPTH - shared.size])
    tables.add_row(stacks.last, 0, [random.rand(1..5_000_000)])
  end
  Profiler::Profile.new(tables, {}).export(path)
end

def ours(*words)
  usage = Bench.ruby("-e", REPORT, EXECUTABLE, *words)
  { seconds: usage.wall, cpu: usage.cpu, bytes: Integer(usage.out.lines.last) * 1024 }
end

def report(path) = ours("report", path)
def pprof(*words) = Bench.wall { system("go", "tool", "pprof", *words, out: File::NULL, exception: true) }

# The two profiles share almost no stack. Go's pprof takes so long that it runs once.
def beside_pprof(table, first, second, merged)
  { ["report", first] => [0.7, "-top", first], ["diff", first, second] => [1.5, "-top", "-diff_base", first, second],
    ["merge", first, second, "-o", merged] => [1.5, "-proto", first, second] }.each do |words, (target, *theirs)|
    name = words.first
    runs = Bench.interleave({ ours: -> { ours(*words) } }, rounds: Bench.rounds(3), warmup: 0, measure: :result)[:ours]
    table.row name, runs[:seconds], unit: "s", at_most: target
    table.row "#{name}: CPU", runs[:cpu], unit: "s"
    table.row "#{name}: peak memory", runs[:bytes] / (1 << 20), unit: "MiB"
    table.row "#{name} / go tool pprof", runs[:seconds] / pprof(*theirs), unit: "x", at_most: 1
  end
end

Dir.mktmpdir do |dir|
  Bench.table("Report") do |table|
    small = generate(STACKS, "#{dir}/small.pb.gz")
    if PARTS.include?("pprof")
      pprof("-top", generate(1, "#{dir}/tiny.pb.gz")) # Go may build the tool on first use.
      beside_pprof(table, small, generate(STACKS, "#{dir}/other.pb.gz", 2), "#{dir}/merged.pb.gz")
    end
    next unless PARTS.include?("growth")

    large = generate(STACKS * 10, "#{dir}/large.pb.gz")
    runs = Bench.interleave({ small: -> { report(small) }, large: -> { report(large) } },
                            rounds: 1, warmup: 0, measure: :result)
    # Tables double as they grow and fall out of the caches, so linear is given half as much again.
    table.row "ten times the stacks: time", runs[:large][:seconds] / runs[:small][:seconds], unit: "x", at_most: 15
    table.row "ten times the stacks: memory", runs[:large][:bytes] / runs[:small][:bytes], unit: "x", at_most: 15
  end
end
