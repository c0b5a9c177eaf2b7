# frozen_string_literal: true

require "json"
require "test_helper"
require "support/other_tools"
require "support/profiles"

# Whatever a damaged file holds, it is refused with FormatError, or else it works in every report and format.
class FuzzTest < ProfilerTest
  include Profiles

  RUNS = Integer(ENV.fetch("FUZZ_RUNS", ENV["SLOW"] == "1" ? 1500 : 400))

  SCRIPT = <<~'RUBY'
    require "stringio"
    require "zlib"
    require "json"
    Profiler.const_get(:Formats)::Text
    reporter = Profiler.const_get(:Reporter)
    views = [{ by: "gem" }, { by: "thread" }, { by: "line", app: true }, { gvl: true, interpreted: true },
             { tree: true, by: "thread,method" }]
    original = File.binread("seed")
    pieces = ["\0", "\xff", "\x7f", "\x80\x80\x80\x80\x08", "-1", "9" * 19, "null", "[]", "{}", "1.5", "\n", ";", " ", '"']
    random = Random.new(Integer(ENV.fetch("FUZZ_SEED", 1)))
    # Damage to the bytes of JSON or Marshal data is mostly caught by the parser, so half goes to one of its values.
    codec = original.start_with?("{") ? JSON : (Marshal if original.start_with?("\x04\x08"))
    values = [nil, true, -1, 0, 1, 2, 0.5, 1e300, 1 << 32, 1 << 70, "", "x", [], [[]], [nil], {}, { "a" => 1 }]
    places = lambda do |data|
      keys = data.is_a?(Hash) ? data.keys : (data.is_a?(Array) ? data.each_index : [])
      keys.flat_map { |key| [[data, key], *places.call(data[key])] }
    end
    loaded = Integer(File.read("runs")).times.count do |run|
      bytes = original.dup
      if codec && run.odd?
        holder, key = places.call(data = codec == JSON ? JSON.parse(original) : Marshal.load(original)).sample(random:)
        holder[key] = values.sample(random:)
        bytes = codec.dump(data)
      end
      (codec && run.odd? ? 0 : random.rand(1..2)).times do
        at = random.rand(bytes.size)
        case random.rand(4)
        when 0 then bytes[at, random.rand(3)] = pieces.sample(random:).b
        when 1 then bytes[at, 0] = bytes[random.rand(bytes.size), random.rand(30)]
        else bytes.setbyte(at, bytes.getbyte(at) ^ (1 << random.rand(8)))
        end
      end
      begin
        profile = Profiler.load(StringIO.new(bytes))
      rescue Profiler::FormatError
        next false
      end
      formats = %i[pprof folded speedscope text]
      formats << :trace if Profiler.const_get(:Tables).of(profile).event_count > 0
      formats.each { |format| profile.export(StringIO.new, format:) }
      JSON.generate(reporter.build(profile, **views.sample(random:)).to_h)
      Profiler.load(StringIO.new(profile.to_pprof))
    end
    print loaded
  RUBY

  def fuzz(seed)
    File.binwrite(File.join(dir, "seed"), seed)
    File.write(File.join(dir, "runs"), RUNS)
    loaded = Integer(assert_ruby(SCRIPT, rlimit_as: 2 << 30, rlimit_cpu: 60, deadline: 300).out)

    assert_operator loaded, :>, RUNS / 30, "too few mutants got past the reader to test what follows it"
  end

  def test_pprof
    extra = build_profile(pid: 4, rate: 1.5, warning: "w", rss_start: 1, rss_end: 2) do |rows|
      rows.time(["a", "read@@/lib/libc.so"], 2, events: [[0, 900], [900, 1100]], size: [3, "bytes"])
      rows.time(["b", "Thread::Queue#pop@<cfunc>"], 9, state: "blocked", thread_name: "pool", events: [[0, 9000]])
    end
    fuzz(Zlib.gunzip(shop_profile.merge(extra).to_pprof))
  end

  def test_long_text_does_not_stall_a_pattern
    long = 1 << 20
    profile = build_profile do |rows|
      rows.time(["#{"block in " * (long / 9)}@/gems/#{"a-1." * (long / 4)}.rb:1"], 1)
      rows.time(["#{"(" * long}@#{"/lib" * long}:1"], 1)
    end
    notes = ["#profiler #{"a" * long}", *Array.new(5000, &:to_s)]
    File.binwrite(File.join(dir, "long"), TABLES.of(profile).encode(notes))

    assert_ruby('%w[a.txt a.pb.gz a.folded].each { Profiler.load("long").export(_1) }', rlimit_cpu: 30)
  end

  def test_folded_stacks
    fuzz("# comment\nmain;a;b 12\nmain;a;a [yjit] 3\r\n(garbage collection) 1.0\nmain;é 7\n")
  end

  def test_stackprof
    frames = { 1 => { name: "a", file: "a.rb", line: 1, samples: 1, edges: { 2 => 5, 1 => 2 } },
               2 => { name: "b", file: "<cfunc>", line: nil, samples: 4, edges: { 1 => 1 } } }
    fuzz(JSON.generate(mode: "cpu", interval: 1000, frames:))
    fuzz(JSON.generate(mode: "wall", frames:, raw: [2, 1, 2, 4, 1, 1, 1], raw_lines: [2, 3, 0, 4, 1, 2, 1]))
  end

  def test_a_stackprof_dump
    id = 1 << 46
    frames = { id => { name: "a", file: "a.rb", line: 1, samples: 1, total_samples: 5, edges: { 2 => 5, id => 2 } },
               2 => { name: "<main>", samples: 4, total_samples: 4, edges: { id => 1 }, lines: { 3 => [4, 4] } } }
    fuzz(Marshal.dump({ version: 1.2, mode: :wall, missed_samples: 9, metadata: { at: Time.at(0), r: 1..2 }, frames: }))
    fuzz(Marshal.dump({ mode: :cpu, missed_samples: 9, frames:, raw: [2, id, 2, 2, 1, id, 1],
                        raw_timestamp_deltas: [900, 1000, 4000], raw_sample_timestamps: [1000, 9000, 13_000] }))
  end

  def test_vernier = fuzz(JSON.generate(OtherTools.vernier))
  def test_speedscope = fuzz(JSON.generate(OtherTools.speedscope))
end
