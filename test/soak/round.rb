# frozen_string_literal: true

# One process of the soak: ruby round.rb SEED SECONDS REPORT. The seed fixes every choice, though not the timing.
# With SOAK_UNPROFILED=1 nothing is recorded, which shows whether a failure is Ruby's own.
require "profiler"
require_relative "hazards"

class Round
  ENDINGS = { fall_off: 0, exit: 3, abort: 1, term: "TERM", trap: 4, exit!: 5, exec: 6, raise: 1 }.freeze
  PROFILED = !ENV.key?("SOAK_UNPROFILED")

  LINUX_BUILD = Profiler.features[:native_frames]

  # Hazards that wait, collect or fork give few ticks, so each is followed by this many times as much computing.
  CALM = Integer(ENV.fetch("SOAK_CALM", 4))
  COMPUTING = %i[arithmetic counting counting moving_environments].freeze

  def initialize(seed)
    @random = Random.new(seed)
    @counts = Hash.new(0)
    # Leaving some out lets the others meet more often.
    @hazards = Hazards.names.select { @random.rand(3).positive? } | [:arithmetic]
    @hazards -= Hazards::OF_THE_PROFILER unless PROFILED
    @hazards -= [:ractors] if Work::YJIT_BREAKS_RACTORS
  end

  def run(seconds, report)
    ending = pick(*ENDINGS.keys)
    set_up_process
    options = every_feature.tap { warn "#{_1} #{@hazards} #{ending}" }
    recording = Profiler::Recording.start(**options) if PROFILED
    work(recording, Work.now + (seconds * 1e9))
    File.binwrite(report, Marshal.dump({ **@counts, rss: peak_rss, status: ENDINGS.fetch(ending) }))
    warn "leaving"
    leave(ending)
  end

  private

  def pick(*choices, random: @random) = choices.sample(random:)
  def peak_rss = File.read("/proc/self/status")[/^VmHWM:\s*(\d+)/, 1].to_i << 10

  def set_up_process
    Warning[:experimental] = false
    Thread.report_on_exception = false
    GC.auto_compact = pick(true, false) && RUBY_VERSION >= "3.2" # Ruby bug 19051
    ENV["PROFILER_PORTABLE_TICKS"] = "1" if @random.rand(10).zero?
    trap("URG") { Work.count 100 }
    trap("USR1") { Profiler::Recording.start(interval: 100).stop if PROFILED }
    listen if pick(true, true, false) && PROFILED
  end

  # The soak then asks for this process's stacks, many times a second.
  def listen
    Profiler.listen
    File.write("listening", Process.pid)
  end

  def every_feature(random = @random)
    { interval: 100, timeline: true, heap: true, native: LINUX_BUILD, labels: { soak: "yes" },
      allocations: pick(true, true, 100, 1000, random:), mode: pick(:wall, :wall, :cpu, random:),
      retainers: pick(true, false, false, random:), events: pick(true, true, false, random:),
      gc: pick(:separate, :inline, random:), max_depth: pick(4096, 4096, 30, random:),
      max_memory: pick(64 << 20, 64 << 20, 100_000, random:), capture: pick(:auto, :auto, :auto, :job, random:),
      ticks: pick(*[:auto] * 14, :cpu, *(:monotonic if LINUX_BUILD), random:) }
  end

  def work(recording, deadline)
    workers = Array.new(pick(0, 0, 1, 3)) do
      Thread.new(Random.new(@random.rand(1 << 32))) { |random| endure(random, deadline) }
    end
    endure(@random, (Work.now + deadline) / 2)
    tally(recording.flush) if recording
    endure(@random, deadline)
    workers.each(&:join)
    tally(recording.flush) if recording
  end

  def endure(random, deadline)
    hazards = Hazards.new(random, (if PROFILED
                                     lambda {
                                       every_feature(random).merge(native: LINUX_BUILD && random.rand(30).zero?)
                                     }
                                   end))
    until Work.now > deadline
      took = Work.clocked { hazards.public_send(pick(*@hazards, random:)) }[:wall]
      compute(hazards, random, [Work.now + (CALM * took), deadline].min)
      @counts[:hazards] += 1
    end
  end

  # Another thread's hazard would otherwise wait a whole time slice at each step.
  def compute(hazards, random, deadline)
    until Work.now > deadline
      4.times { hazards.public_send(pick(*COMPUTING, random:)) }
      Thread.pass
    end
  end

  def tally(profile)
    profile.to_pprof
    %i[samples allocation_samples abandoned_walks].each { |key| @counts[key] += profile.stats.fetch(key) }
  end

  # The recording is still on, and another thread is still busy.
  def leave(ending)
    Thread.new { loop { Work.churn(0.001) || Thread.pass } }
    Profiler.start(**every_feature, out: "exit.pb.gz") if PROFILED
    Work.spin 0.005
    case ending
    when :exit then exit 3
    when :abort then abort
    when :exit! then exit! 5
    when :exec then exec "exit 6"
    when :raise then raise IOError
    when :term, :trap then end_by_signal(ending == :trap)
    end
  end

  def end_by_signal(trapped)
    trap("TERM") { exit 4 } if trapped
    Process.kill(:TERM, Process.pid) && sleep
  end
end

Round.new(Integer(ARGV[0])).run(Float(ARGV[1]), ARGV[2])
