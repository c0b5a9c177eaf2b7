# frozen_string_literal: true

# One minute out of a day of 8 workers' continuous files. FILES=7000 makes the folder smaller.
require "profiler"
require "profiler/files/window_directory"
require "profiler/profile"
require "tmpdir"
require_relative "support/bench"

FILES = Integer(ENV.fetch("FILES", 70_000))
WORKERS = 8
WINDOW = 10
START = Time.utc(2026, 3, 1)
EXECUTABLE = File.expand_path("../exe/profiler", __dir__)
MINUTE = START + (FILES / WORKERS * WINDOW / 120 * 60)

# A busy worker's window has some 500 stacks, which share the 80 frames of a framework.
def window(stacks, random)
  tables = Profiler.const_get(:Tables).create
  %w[cpu wall].each { |name| tables.add_column(name, "nanoseconds") }
  frame = ->(n) { tables.add_frame(tables.add_function("Shop#m#{n}", "/app/f#{n / 20}.rb", n), n, 0, false, 0) }
  base = tables.add_stack(0, (1..(stacks > 1 ? 80 : 1)).map(&frame))
  stacks.times do |row|
    labels = tables.add_label_set([%w[state running], ["endpoint", "shop#action_#{row % 20}"]])
    tables.add_row(tables.add_stack(base, Array.new(stacks / 25) do
      frame.call(random.rand(2000))
    end), labels, [10**7] * 2)
  end
  tables
end

# Files are of full size only for the six minutes around the one that is read, or the folder would take 2 GB.
def fill(folder)
  small, full = [1, 500].map { |stacks| window(stacks, Random.new(1)) }
  FILES.times do |index|
    began = START + (index * WINDOW).quo(WORKERS)
    pid = 100 + (index % WORKERS)
    tables = ((began - MINUTE).abs < 180 ? full : small).extract.set_times((began.to_r * (10**9)).to_i,
                                                                           WINDOW * (10**9))
    name = Profiler.const_get(:WindowName).of(began + WINDOW, pid)
    File.binwrite("#{folder}/#{name}", Profiler::Profile.new(tables, { pid: }).to_pprof)
  end
end

def pruning(folder, writes = 2000)
  directory = Profiler.const_get(:WindowDirectory).new(folder, max_bytes: 1 << 40, max_age: 86_400)
  Bench.cpu { writes.times { directory.add("unwritten") { nil } } } / writes
end

Dir.mktmpdir do |folder|
  fill(folder)
  Bench.table("One minute of #{FILES} files") do |table|
    variants = %w[report diff].to_h do |command|
      [command, -> { Bench.ruby(EXECUTABLE, command, folder, "--at", MINUTE.strftime("%RZ")).to_h.slice(:wall, :cpu) }]
    end
    Bench.interleave(variants, rounds: 3, warmup: 0, measure: :result).each do |command, runs|
      table.row "#{command} --at", runs[:wall], unit: "s", at_most: 2
      table.row "#{command} --at: CPU", runs[:cpu], unit: "s"
    end
    table.row "keeping the folder bounded: CPU for each flush", pruning(folder) * 1000, unit: "ms", at_most: 5
  end
end
