# frozen_string_literal: true

require "json"
require "test_helper"
require "support/profiles"

# Whatever a damaged file holds, it is refused with FormatError, or else it works in every report and format.
class FuzzTest < ProfilerTest
  include Profiles

  SCRIPT = <<~'RUBY'
    require "stringio"
    require "zlib"
    require "json"
    Profiler.const_get(:Formats)::Text
    reporter = Profiler.const_get(:Reporter)
    views = [{ by: "gem" }, { by: "thread" }, { by: "line", app: true }, { gvl: true, interpreted: true }]
    original = File.binread("seed")
    pieces = ["\0", "\xff", "\x7f", "\x80\x80\x80\x80\x08", "-1", "9" * 19, "null", "[]", "{}", "1.5", "\n", ";", " ", '"']
    random = Random.new(Integer(ENV.fetch("FUZZ_SEED", 1)))
    loaded = Integer(ENV.fetch("FUZZ_RUNS", 1500)).times.count do
      bytes = original.dup
      random.rand(1..2).times do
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
    loaded = Integer(assert_ruby(SCRIPT, rlimit_as: 2 << 30, rlimit_cpu: 60, deadline: 300).out)

    assert_operator loaded, :>, 50, "too few mutants got past the reader to test what follows it"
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
end
