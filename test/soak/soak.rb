# frozen_string_literal: true

# Runs rounds of random hazards, each in a process with a deadline: ruby soak.rb [SECONDS [SEED]]
require "profiler"
require "profiler/listen/channel"
require_relative "../support/child"

class Soak
  include Child

  class Hang < StandardError; end

  CHANNEL = Profiler.const_get(:Channel)
  ROUND_SECONDS = 10
  PATIENCE = Integer(ENV.fetch("SOAK_PATIENCE", 120)) # seconds past a round's end that count as a hang

  def initialize
    @totals = Hash.new(0)
  end

  def survives?(seconds, seed)
    rounds = seconds.fdiv(ROUND_SECONDS).ceil
    rounds.times { |index| round(seed + index, seconds.fdiv(rounds)) }
    figures = %i[samples allocation_samples abandoned_walks hazards thread_dumps crashes hangs changed_results
                 peak_rss_mib]
    puts "soak: #{ruby} seed=#{seed} seconds=#{seconds} #{figures.map { "#{_1}=#{@totals[_1]}" }.join(" ")}"
    @totals.values_at(:crashes, :hangs, :changed_results).sum.zero? &&
      @totals[ENV.key?("SOAK_UNPROFILED") ? :hazards : :samples].positive?
  end

  private

  def ruby = "ruby=#{RUBY_VERSION}#{RUBY_DESCRIPTION[/\+[YZ]JIT/]}"
  def flunk(message) = raise(Hang, message)

  def round(seed, seconds)
    Dir.mktmpdir("profiler-soak") do |folder|
      report = File.join(folder, "report")
      result = asking_for_stacks(File.join(folder, "listening")) do
        run_command(*RUBY, File.join(__dir__, "round.rb"), seed.to_s, seconds.to_s, report,
                    chdir: folder, deadline: seconds + PATIENCE, rlimit_core: 0)
      end
      judge(seed, result, File.exist?(report) ? Marshal.load(File.binread(report)) : {}) # rubocop:disable Security/MarshalLoad
    end
  rescue Hang => e
    failed(:hangs, seed, e.message)
  end

  # A round that listens leaves its pid in the file.
  def asking_for_stacks(file)
    asker = Thread.new do
      loop do
        sleep 0.02
        ask(Integer(File.read(file))) if File.size?(file)
      end
    end
    yield
  ensure
    asker.kill.join
  end

  # The second request wakes Ruby's thread, whose answer nobody waits for.
  def ask(pid)
    channel = CHANNEL.to(pid) or return
    [CHANNEL::NATIVE_STACKS, *(CHANNEL::STACKS if rand(4).zero?)].each { |kind| channel.ask(kind) }
    @totals[:thread_dumps] += 1 if channel.read_threads.threads.any?
    channel.wait(0.01)
    watch(pid) if rand(100).zero?
  rescue Profiler::Error, SystemCallError
    nil # It has ended.
  ensure
    channel&.close
  end

  # As `profiler top` does until it is killed.
  def watch(pid)
    channel = CHANNEL.to(pid) or return
    channel.ask(CHANNEL::TOP, CHANNEL.recording_request(0.1, {}))
    sleep 0.3
  ensure
    channel&.close
  end

  def judge(seed, result, report)
    status = result.status.exitstatus || Signal.signame(result.status.termsig)
    err = result.err.scrub
    if err.include?("[BUG]") || (status.is_a?(String) && status != "TERM")
      failed(:crashes, seed, "#{result.status}\n#{err}")
    elsif status != report.delete(:status) || err.match?(/^profiler: (?!.* is stuck after )/)
      failed(:changed_results, seed, "#{result.status}\n#{err}")
    else
      @totals[:peak_rss_mib] = [@totals[:peak_rss_mib], report.delete(:rss) >> 20].max
      report.each { |key, count| @totals[key] += count }
    end
  end

  def failed(kind, seed, text)
    @totals[kind] += 1
    puts "FAILED (#{kind}) #{ruby} seed=#{seed}; to repeat it: rake 'soak[#{ROUND_SECONDS},#{seed}]'"
    puts kind == :hangs ? text : text.scrub.sub(/^-- Other runtime information.*/m, "")
  end
end

$stdout.sync = true
exit Soak.new.survives?(Integer(ARGV[0] || 60), Integer(ARGV[1] || Random.rand(1 << 32)))
