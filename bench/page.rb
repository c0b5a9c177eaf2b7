# frozen_string_literal: true

# The HTML page against speedscope, in one headless Chromium, on 100,000 distinct stacks of depth 100; then the
# page alone at ten times that. `rake bench[page]` runs both, and PART=speedscope or PART=growth runs one.
require "tmpdir"
require "profiler"
require_relative "support/bench"
require_relative "../test/page/chromium"

STACKS = Integer(ENV.fetch("STACKS", 100_000))
DEPTH = 100
TAIL = 20
ROUNDS = Integer(ENV.fetch("ROUNDS", 3))
PARTS = ENV.fetch("PART", "speedscope,growth").split(",")
SPEEDSCOPE = File.expand_path("../test/page/node_modules/speedscope/dist/release/index.html", __dir__)

# Resolves with the page's clock once two frames have been drawn and the tasks that they queued have run.
SETTLE = <<~JS
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const settle = async () => { await frame(); await frame(); return performance.now(); };
JS

# Each stack leaves an earlier one somewhere in its last 20 frames, as an app's stacks share their framework. They
# are sorted, which is speedscope's best case: it opens on a view that joins only neighbouring samples.
def stacks(count, frames, random)
  found = Array.new(50) { |trunk| [trunk, *frames.sample(TAIL, random:)] }
  until found.size == count
    while found.size < count
      kept = found.sample(random:).first(random.rand(1..TAIL))
      found << (kept + frames.sample(TAIL + 1 - kept.size, random:))
    end
    found.uniq!
  end
  found.sort
end

def build(count)
  random = Random.new(1)
  tables = Profiler.const_get(:Tables).create
  tables.add_column("wall", "nanoseconds")
  frames = Array.new(5000) do |id|
    function = tables.add_function("Shop::Model#{id / 10}#method_#{id}", "app/model_#{id / 10}.rb", 1)
    tables.add_frame(function, 2, 0, false, 0)
  end
  trunks = Hash.new { |made, trunk| made[trunk] = tables.add_stack(0, frames.sample(DEPTH - TAIL, random:)) }
  stacks(count, frames, random).each do |trunk, *tail|
    tables.add_row(tables.add_stack(trunks[trunk], tail), 0, [random.rand(1..9) * 1_000_000])
  end
  Profiler::Profile.new(tables, {})
end

# Milliseconds from the start of navigation until `ready` holds and has been drawn.
def open_page(chromium, url, ready)
  chromium.call("newPage")
  chromium.call("goto", url, { waitUntil: "domcontentloaded", timeout: 0 })
  chromium.call("evaluate", "(async () => { #{SETTLE} while (!(#{ready})) await frame(); return settle(); })()")
end

# Milliseconds from an input event until its result has been drawn.
def respond(chromium, event, *action)
  before = chromium.call("screenshot")
  chromium.call("evaluate", <<~JS)
    { #{SETTLE}
      window.response = new Promise((done) => addEventListener("#{event}", async ({ timeStamp }) =>
        done(await settle() - timeStamp), { capture: true, once: true })); null }
  JS
  chromium.call(*action)
  chromium.call("evaluate", "window.response").tap do
    raise "#{action.first} changed nothing on the screen" if chromium.call("screenshot") == before
  end
end

def ours(chromium, path)
  { open: open_page(chromium, "file://#{path}", "document.querySelector('#panel section')"),
    heap: chromium.call("evaluate", "performance.memory.usedJSHeapSize"),
    key: respond(chromium, "keydown", "keyboard.press", "+"),
    click: respond(chromium, "pointerup", "mouse.click", 20, 250) }
end

# It is opened as its own command opens it, and zoomed in its Left Heavy view, which is our flame graph's twin.
def speedscope(chromium, loader)
  open = open_page(chromium, "file://#{SPEEDSCOPE}#localProfilePath=#{loader}",
                   "document.title.includes(' - speedscope')")
  heap = chromium.call("evaluate", "performance.memory.usedJSHeapSize")
  respond(chromium, "keypress", "keyboard.press", "2")
  { open:, heap:, key: respond(chromium, "keydown", "keyboard.press", "+"),
    click: respond(chromium, "dblclick", "mouse.dblclick", 20, 250) }
end

def speedscope_loader(profile, path)
  encoded = [File.binread(profile.export(path))].pack("m0")
  File.write("#{path}.js", %[speedscope.loadFileFromBase64("#{File.basename(path)}", "#{encoded}")])
  "#{path}.js"
end

def against_speedscope(table, chromium, profile, dir)
  page = profile.export("#{dir}/page.html")
  loader = speedscope_loader(profile, "#{dir}/profile.speedscope.json")
  runs = Bench.interleave({ page: -> { ours(chromium, page) }, speedscope: -> { speedscope(chromium, loader) } },
                          rounds: ROUNDS, warmup: 0, measure: :result)
  { open: "open", click: "zoom to a frame", key: "zoom by key" }.each do |key, name|
    runs.each { |viewer, run| table.row "#{name}, #{viewer}", run[key], unit: "ms" }
    table.row "#{name}, page / speedscope", runs[:page][key] / runs[:speedscope][key], unit: "x", at_most: 1
  end
  runs.each { |viewer, run| table.row "JavaScript heap, #{viewer}", run[:heap] / 1e6, unit: "MB" }
end

# Ten times the stacks may cost up to fifteen times as much, which leaves room for caches and none for n squared.
def growth(table, chromium, profiles, dir)
  variants = profiles.transform_values do |profile|
    lambda do
      write = Bench.wall { profile.export("#{dir}/page.html") } * 1000
      { write:, size: File.size("#{dir}/page.html"), **ours(chromium, "#{dir}/page.html") }
    end
  end
  runs = Bench.interleave(variants, rounds: ROUNDS, warmup: 0, measure: :result)
  { write: ["write", "ms", 1], open: ["open", "ms", 1], click: ["zoom to a frame", "ms", 1],
    size: ["file", "MB", 1e6], heap: ["JavaScript heap", "MB", 1e6] }.each do |key, (name, unit, scale)|
    table.row "#{name}, ten times the stacks", runs[:large][key] / scale, unit: unit
    table.row "#{name}, growth", runs[:large][key] / runs[:small][key], unit: "x", at_most: 15
  end
end

chromium = Chromium.new("--enable-precise-memory-info")
begin
  Dir.mktmpdir do |dir|
    profile = build(STACKS)
    Bench.table("The HTML page, on #{STACKS} stacks of depth #{DEPTH}") do |table|
      against_speedscope(table, chromium, profile, dir) if PARTS.include?("speedscope")
      growth(table, chromium, { small: profile, large: build(STACKS * 10) }, dir) if PARTS.include?("growth")
    end
  end
ensure
  chromium.close
end
