# frozen_string_literal: true

require_relative "../runtime/work_queue"
require_relative "../files/bounded_directory"
require_relative "../runtime/clock"
require_relative "../runtime/log"
require_relative "../files/profile_id"
require_relative "../files/profile_name"
require_relative "../recording"
require_relative "stuck_files"
require_relative "watch"

module Profiler
  # Chooses the requests or jobs to profile, and keeps a folder with one file for each. Only `new` raises.
  # The caller must keep a Timeout or Thread#raise out of `start` and `finish`.
  class RequestProfiler
    # One request or job while it is recorded. One that was `asked` for is kept however fast it was, and so is one
    # that was `stuck`. `stuck_names` are those that files of it may have had before its end.
    TimedRecording = Struct.new(:recording, :id, :time, :started, :asked, :queue_ns, :stuck, :stuck_names)

    QUEUE_LIMIT = 256

    # Seconds between the writer's rounds.
    GATHER = 0.1

    # What another thread raises in the app's `profile_if` would look like that code's own fault. So such an error
    # waits until it has returned, unless it blocks. Timeout and rack-timeout raise other classes, which never wait.
    FAULTS_ON_BLOCKING = Log::FAULTS.to_h { |fault| [fault, :on_blocking] }.compare_by_identity.freeze

    option = Options::Option
    SETTINGS = Options.table(
      option.path(:directory, "tmp/profiles"), option.responding(:profile_if, :call, "a callable"),
      option.number(:fraction, nil, 0..1, "a number from 0 to 1"),
      option.number(:slower_than, nil, 0.., "a number of seconds"), option.new(:max_files, 1000, [1..1_000_000]),
      option.seconds(:stuck_after, nil), option.logger
    )

    # `options` are the recording options.
    attr_reader :log, :options, :stuck_files

    # Takes the options of `table`, and any recording option but `out:`.
    def initialize(given, table = SETTINGS)
      settings, recording = Options.split(table, given)
      @options = Options.resolve({ threads: :current, events: true }.merge(recording)).except(:out).freeze
      @changed = @options.reject { |name, value| value == Options::DEFAULTS[name] } # Fewer to check at each start.
      @profile_if = settings[:profile_if]
      @slower_than = settings[:slower_than]&.to_f
      @fraction = (settings[:fraction] || (@slower_than && !@profile_if ? 1 : 0)).to_f
      @log = Log.new(settings[:logger])
      @directory = directory(settings)
      @stuck_after = settings[:stuck_after]&.to_f
      @stuck_files = StuckFiles.new(@directory, @stuck_after.to_f, @log)
      @queue = WorkQueue.new("writer", limit: QUEUE_LIMIT, gather: GATHER, log: @log,
                                       on_drop: ->(entry) { drop(entry) }) { |entries| write(entries) }
    end

    # Whether to profile this request or job, which is what `profile_if` is called with.
    def choose?(subject)
      return true if @fraction.positive? && random.rand < @fraction

      profile_if = @profile_if
      return false unless profile_if

      Thread.handle_interrupt(FAULTS_ON_BLOCKING) { log.guard("call profile_if") { profile_if.call(subject) } }
    end

    # Starts a Watch on the calling fiber, and gives it the block. Nil without `stuck_after:`, or if that fails.
    def watch(title, &endpoint)
      seconds = @stuck_after or return
      log.guard("watch for what is stuck") do
        Extension.check
        Watch.prepare
        Watch.new(self, seconds, title, &endpoint).start
      end
    end

    def watches? = !@stuck_after.nil?

    # Starts to record the calling fiber. Nil if that fails.
    def start(asked: false, overrides: nil)
      log.guard("start a recording") do
        timed = TimedRecording.new(nil, nil, Time.now, Clock.now, asked, nil, false, [])
        timed.recording = Recording.start(**(overrides ? @changed.merge(overrides) : @changed)).__send__(:as_request)
        timed
      end
    end

    # The id is made when it is first asked for, since it tells whether the profile is by then sure to be kept.
    def id(timed) = timed.id ||= ProfileId.generate(kept: keep?(timed, Clock.now - timed.started))

    # Ends the recording, and leaves its file to the background unless told to `wait`.
    def finish(timed, endpoint, wait: false)
      log.guard("save a profile") do
        duration = Clock.now - timed.started
        next timed.recording.discard unless keep?(timed, duration)

        timed.recording.__send__(:note, requests: 1, queries: queries(timed), queue_ns: timed.queue_ns)
        timed.recording.finish
        name = ProfileName.new(time: timed.time, endpoint: endpoint, duration: duration, id: id(timed))
        wait ? write([[timed, name]]) : @queue.push([timed, name])
      end
    end

    # Ends the recording, and keeps no file of it.
    def discard(timed)
      timed.recording.discard
      @stuck_files.delete(timed) if timed.stuck
    end

    private

    def directory(settings)
      BoundedDirectory.new(settings[:directory], pattern: ProfileName::PATTERN, max_files: settings[:max_files],
                                                 order: ProfileName.method(:finish_order))
    end

    def queries(timed) = timed.recording.__send__(:event_totals, :sql)&.first

    def keep?(timed, duration) = timed.asked || timed.stuck ? true : duration >= (@slower_than || 0)

    # Not the app's generator, whose seeded sequence must not move; and not the parent's, or each child of
    # a fork-per-job runner would make the same choice.
    def random
      @random = nil unless @random_pid == Process.pid
      @random_pid = Process.pid
      @random ||= Random.new
    end

    # Requests get the GVL between one profile and the next, unless the writer would fall behind.
    def write(entries)
      passing_until = Clock.now + GATHER
      files = entries.filter_map do |timed, name|
        Thread.pass if entries.size > 1 && Clock.now < passing_until
        log.guard("make a profile") { timed.recording.stop&.then { |profile| file_of(profile, name) } }
      end
      log.guard("write a profile") do
        @directory.add_all(files)
        entries.each { |timed, name| @stuck_files.delete(timed, name.to_s) if timed.stuck }
      end
    end

    def file_of(profile, name) = [name.to_s, Tables.of(profile), Stats.comments(profile.stats)]

    def drop(entry)
      entry.first.recording.discard
      log.once(:dropped, "dropping profiles: over #{QUEUE_LIMIT} are waiting to be written to #{@directory.path}")
    end
  end
  private_constant :RequestProfiler
end
