# frozen_string_literal: true

# `profiler report` beside `go tool pprof -top`, on 100,000 distinct stacks of depth 100, and then on ten times as
# many. PART=pprof or PART=growth runs one of the two.
require "profiler"
require "tmpdir"
require_relative "support/bench"

STACKS = 100_000
DEPTH = 100
PARTS = ENV.fetch("PART", "pprof,growth").split(",")
EXECUTABLE = File.expand_path("../exe/profiler", __dir__)
REPORT = 'at_exit { puts File.read("/proc/self/status")[/VmHWM:\s*(\d+)/, 1] }; load ARGV.shift'

# Each stack leaves an earlier one at a random depth, so half of its frames are nodes of its own, on average.
def generate(count, path)
  random = Random.new(1)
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

def report(path)
  usage = Bench.ruby("-e", REPORT, EXECUTABLE, "report", path)
  { seconds: usage.wall, bytes: Integer(usage.out.lines.last) * 1024 }
end

def pprof(path)
  { seconds: Bench.wall { system("go", "tool", "pprof", "-top", path, out: File::NULL, exception: true) } }
end

Dir.mktmpdir do |dir|
  Bench.table("Report") do |table|
    small = generate(STACKS, "#{dir}/small.pb.gz")
    if PARTS.include?("pprof")
      variants = { ours: -> { report(small) }, go: -> { pprof(small) } }
      runs = Bench.interleave(variants, rounds: 3, warmup: 0, measure: :result)
      table.row "report", runs[:ours][:seconds], unit: "s"
      table.row "report: peak memory", runs[:ours][:bytes] / (1 << 20), unit: "MiB"
      table.row "report / go tool pprof -top", runs[:ours][:seconds] / runs[:go][:seconds], unit: "x", at_most: 3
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
