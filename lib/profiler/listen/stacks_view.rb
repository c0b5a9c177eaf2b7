# frozen_string_literal: true

require_relative "../profile/code"
require_relative "../reporter"
require_relative "../runtime/terminal"
require_relative "idle_threads"

module Profiler
  # The text of `profiler stacks`: threads with one stack together, the GVL's holders and the oldest work first.
  class StacksView
    STATES = { "running" => "running without the GVL", "gc" => "collecting garbage", "blocked" => "blocked",
               "gvl_wait" => "waiting for the GVL" }.freeze

    # How many frames are shown at the leaf whoever's they are, and how many threads of a group are named.
    LEAF_FRAMES = 6
    MEMBERS = 12
    MAX_NAME_WIDTH = 64

    BOLD = 1
    DIM = 2
    YELLOW = 33

    # `all` leaves nothing out.
    def initialize(answer, all:, colour:)
      @answer = answer
      @all = all
      @colour = colour
      @codes = Hash.new { |codes, frame| codes[frame] = Code.new(frame.name, frame.file, frame.start_line) }
    end

    def to_s
      [@answer.dumps.flat_map { |dump| summary(dump) }, *sections].map { |lines| "#{lines.join("\n")}\n" }.join("\n")
    end

    private

    def paint(text, code = nil) = @colour && code ? "\e[#{code}m#{Terminal.safe(text)}\e[0m" : Terminal.safe(text)
    def count(number, noun) = "#{number} #{noun}#{"s" unless number == 1}"
    def app?(frame) = @codes[frame].kind == :app
    def place(frame) = Reporter::Place.of(@codes[frame], frame.line)
    def name(entry) = @answer.dumps.one? ? entry.name : "#{entry.name} (#{entry.pid})"

    def sections
      idle, busy = @answer.dumps.flat_map(&:threads).partition { |entry| !@all && IdleThreads.idle?(entry) }
      shown = groups(busy).map { |entries| members(entries) + stack(entries[0]) }
      idle.empty? ? shown : shown << idle_lines(idle)
    end

    def summary(dump)
      line = ["Process #{dump.pid}: #{count(dump.threads.size, "thread")}", gvl(dump)].compact.join("; ")
      [paint(line, BOLD), *warnings(dump).map { |text| paint("  #{text[0].to_s.upcase}#{text[1..]}.", YELLOW) }]
    end

    def gvl(dump)
      holder = dump.holder
      return if holder.nil? && dump.caveats.any?

      waiting = dump.threads.count { |entry| entry.state == "gvl_wait" }
      queue = " and #{waiting} #{waiting == 1 ? "waits" : "wait"} for it" if waiting.positive?
      "#{holder ? holder.name : "none"} holds the GVL#{queue}"
    end

    def warnings(dump)
      return dump.caveats unless @answer.without_gvl.include?(dump.pid)

      ["the GVL did not come free, so this was read without it, and methods have no classes", *dump.caveats]
    end

    def groups(entries)
      ordered = entries.sort_by { |entry| [entry.gvl ? 0 : 1, -(entry.seconds || -1), entry.pid, entry.id] }
      ordered.group_by { |entry| [entry.gvl, entry.state, entry.notes, entry.frames] }.values
    end

    def members(entries)
      state = state_of(entries[0])
      return describe(entries[0], "#{name(entries[0])}: #{state}", "") if entries.one?

      shown = @all ? entries : entries.first(MEMBERS)
      lines = [paint("#{entries.size} threads: #{state}", BOLD), *shown.flat_map { describe(_1, name(_1), "  ") }]
      shown.size < entries.size ? lines << paint("  and #{entries.size - shown.size} more", DIM) : lines
    end

    def state_of(entry)
      return STATES.fetch(entry.state, entry.state) unless entry.gvl

      entry.state == "gc" ? "collecting garbage, holds the GVL" : "running, holds the GVL"
    end

    def describe(entry, title, indent)
      labels = entry.labels.map { |key, value| "#{key}=#{value}" }.join(" ")
      heading = paint(indent + [title, age(entry)].compact.join(", "), (BOLD if indent.empty?))
      events = entry.events.map { |kind, text| paint("#{indent}  #{kind}: #{text}", YELLOW) }
      ["#{heading}  #{paint(labels)}".rstrip, *events]
    end

    def age(entry)
      seconds = entry.seconds or return
      job = entry.labels["job"]
      "#{format("%.1f", seconds)} s in this #{job && entry.labels.fetch("endpoint", job) == job ? "job" : "request"}"
    end

    def stack(entry)
      runs = runs_of(entry.frames)
      width = runs.filter_map { |run| @codes[run[0]].title.size if run.one? }.max.to_i.clamp(0, MAX_NAME_WIDTH)
      lines = {} #: Hash[Array[ThreadDump::Frame], String]
      [*runs.map { |run| lines[run] ||= run.one? ? frame_line(run[0], width) : folded_line(run) },
       *entry.notes.map { |note| paint("    (#{note})", YELLOW) }]
    end

    # A frame that is shown is a run of its own. The one that the app called is, too.
    def runs_of(frames)
      shown = frames.each_with_index.map do |frame, index|
        @all || index < LEAF_FRAMES || app?(frame) || frames[index + 1]&.then { |above| app?(above) }
      end
      runs = frames.each_index.slice_when { |index, following| shown[index] || shown[following] }
      runs.map { |indexes| indexes.map { |index| frames[index] } }
    end

    def frame_line(frame, width)
      line = "  #{app?(frame) ? ">" : " "} #{@codes[frame].title.ljust(width)}  #{place(frame)}".rstrip
      paint(line, (BOLD if app?(frame)))
    end

    def folded_line(frames)
      gems = frames.filter_map { |frame| @codes[frame].origin.name }.uniq
      paint("    ... #{frames.size} frames#{" in " if gems.any?}#{first_of(gems, 4)}", DIM)
    end

    def first_of(names, limit)
      "#{names.first(limit).join(", ")}#{" and #{names.size - limit} more" if names.size > limit}"
    end

    # Where the app itself waits, it may be for something that will never come. So those places are shown.
    def idle_lines(entries)
      places = entries.group_by { |entry| app_wait(entry.frames) }
      lines = places.map { |place, same| paint("  #{[tally(same), place].compact.join(": ")}", DIM) }
      [paint("#{count(entries.size, "idle thread")} (--all shows their stacks)", BOLD), *lines]
    end

    def app_wait(frames)
      caller = frames.find { |frame| %i[app gem].include?(@codes[frame].kind) }
      "#{frames[0].name} at #{place(caller)}" if caller && app?(caller)
    end

    # A pool's threads differ only in their numbers.
    def tally(entries)
      names = entries.map { |entry| entry.name.sub(/(?<=[^\d\s_-])[\s_-]?\d+\z/, "") }.tally
      commonest = names.sort_by { |name, size| [-size, name] }
      first_of(commonest.map { |name, size| size > 1 ? "#{name} (#{size})" : name }, 5)
    end
  end
  private_constant :StacksView
end
