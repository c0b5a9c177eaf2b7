# frozen_string_literal: true

require_relative "../runtime/utf8"

module Profiler
  # What each thread of one process was doing at a moment, from the text that thread_dump/dump_text.h describes.
  class ThreadDump
    Frame = Struct.new(:name, :file, :line, :start_line)

    # One thread. `cpu` is in nanoseconds. `events` are pairs of kind and name, innermost first. `seconds` is the age of
    # its outermost request or job.
    class Entry
      attr_reader :pid, :id, :name, :cpu, :labels, :events, :notes
      attr_accessor :state, :gvl, :seconds, :frames

      def initialize(pid, id, name, state, cpu)
        @pid = pid
        @id = id
        @name = name.empty? ? "thread #{id}" : name
        @state = state
        @cpu = cpu
        @gvl = false
        @labels = {}
        @events = []
        @frames = []
        @notes = []
      end

      def add(tag, fields)
        case tag
        when "L" then labels[fields[0]] ||= fields[1]
        when "E" then events << [fields[0], fields[1]]
        when "W" then @seconds = (fields[0].to_i / 1_000_000).fdiv(1000)
        when "G" then @gvl = true
        when "N" then notes << fields[0]
        end
      end

      def to_row
        { "pid" => pid, "id" => id, "name" => name, "state" => state, "gvl" => gvl, "labels" => all_labels,
          "event" => events.first&.then { |kind, text| { "kind" => kind, "name" => text } }, "seconds" => seconds,
          "frames" => frames.map { |frame| { "name" => frame.name, "file" => frame.file, "line" => frame.line } },
          "notes" => notes }
      end

      # As in a profile, an event's kind is a label's key.
      def all_labels = events.reverse.to_h.merge(labels)
    end

    # A whole stack, or one record of another kind.
    PIECE = /\G(?:(?:F\0(?:[^\0]*+\0){4})++|.\0(?:[^\0]*+\0){4})/
    OWN_FILES = "#{File.dirname(__dir__.to_s)}/".freeze

    # Of this process. The calling thread's stack ends where it called the profiler.
    def self.take
      dump = new(Threads.dump, Process.pid)
      own = dump.holder
      own.frames = own.frames.drop(1).drop_while { |frame| frame.file.start_with?(OWN_FILES) } if own
      dump
    end

    # `caveats` say what could not be read of the process as a whole.
    attr_reader :pid, :threads, :caveats

    def initialize(text, pid)
      @pid = pid
      @threads = []
      @caveats = []
      @stacks = {}
      UTF8.scrub(text).scan(PIECE) { |piece| add(piece.to_s) }
      @threads.each { |entry| entry.labels.delete_if { |_key, value| value.empty? } }
      @threads.sort_by! { |entry| [entry.name == "main" ? 0 : 1, entry.id] }
    end

    def holder = threads.find(&:gvl)

    # To take this dump, a thread of ours took the GVL from its holder in the `earlier` one.
    def restore_holder(earlier)
      entry = threads.find { |each| each.id == earlier.holder&.id && each.state == "gvl_wait" }
      entry&.gvl = true
      entry&.state = "running"
      self
    end

    private

    # Most threads of a pool have one stack, which is parsed once.
    def add(piece)
      return @threads.last&.frames = (@stacks[piece] ||= parse_stack(piece)) if piece.start_with?("F")

      fields = piece.split("\0", -1)
      case (tag = fields.shift.to_s)
      when "T" then @threads << Entry.new(pid, fields[0].to_i, fields[1], fields[2], fields[3].to_i)
      when "C" then @caveats |= [fields[0]]
      else @threads.last&.add(tag, fields)
      end
    end

    def parse_stack(text)
      text.split("\0").each_slice(5).map { |record| Frame.new(record[1], record[2], record[3].to_i, record[4].to_i) }
    end
  end
  private_constant :ThreadDump
end
