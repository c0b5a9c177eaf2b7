# frozen_string_literal: true

require_relative "../profile"
require_relative "../runtime/clock"
require_relative "thread_dump"

module Profiler
  # Makes a Profile of a series of ThreadDumps, with the columns, labels and marks that a recording would have.
  class StallSamples
    COLUMNS = [%w[samples count], %w[cpu nanoseconds], %w[wall nanoseconds]].freeze
    MARKS = { "gvl_wait" => "(waiting for GVL)", "gc" => "(garbage collection)" }.freeze

    # `since` is the start, by Clock. `options` are the recording's.
    def initialize(pid, since, interval, options)
      @pid = pid
      @since = @until = since
      @interval = interval
      @options = options
      @labels = (options[:labels] || {}).to_h { |key, value| [key.to_s, value.to_s] }
      @totals = Hash.new { |totals, key| totals[key] = [0, 0, 0] }
      @stretches = []
    end

    # The first one only reads the clocks. So the second reaches back to the start, with the same share on a CPU.
    def add(dump, now)
      @clocks_at&.then { |before| charge_all(dump, now, before) }
      @clocks = dump.threads.to_h { |entry| [entry.id, entry.cpu] }
      @clocks_at = now
    end

    # A merge keeps only the columns that all sides have, so this takes those of the `others`.
    def profile(others)
      theirs = others.flat_map { |profile| Tables.of(profile).columns }
      tables = new_tables(COLUMNS.first(cpu_only? ? 2 : 3) | theirs)
      @names = full_names(others)
      add_rows(tables)
      Profile.new(tables, stats)
    end

    private

    def nanoseconds(seconds) = (seconds * 1_000_000_000).round
    def cpu_only? = @options[:mode] == :cpu

    def charge_all(dump, now, before)
      wall = nanoseconds(now - @until)
      dump.threads.each do |entry|
        share = (entry.cpu - @clocks.fetch(entry.id, entry.cpu)).fdiv(nanoseconds(now - before))
        split(entry, dump.holder, wall, (wall * share.clamp(0.0, 1.0)).round)
      end
      @until = now
    end

    def split(entry, holder, wall, cpu)
      labels = @labels.merge(entry.all_labels,
                             { "thread_id" => entry.id.to_s, "thread_name" => entry.name, "state" => entry.state })
      labels.update(blame(holder)) if entry.state == "gvl_wait" && holder
      return charge(entry, labels, cpu, wall) unless entry.state == "running"

      charge(entry, labels, cpu, cpu)
      charge(entry, labels.merge("state" => "blocked"), 0, wall - cpu, after: cpu)
    end

    def blame(holder) = { "gvl_holder" => holder.name, "gvl_holder_endpoint" => holder.labels["endpoint"] }.compact

    def charge(entry, labels, cpu, wall, after: 0)
      return unless (cpu_only? ? cpu : wall).positive?

      total = @totals[[entry.frames, labels]]
      [1, cpu, wall].each_with_index { |value, column| total[column] += value }
      @stretches << [total, nanoseconds(@until - @since) + after, wall] if @options[:timeline]
    end

    def new_tables(columns)
      tables = Tables.create
      columns.each { |name, unit| tables.add_column(name, unit) }
      tables.default_type = type = cpu_only? ? "cpu" : "wall"
      tables.set_period(type, "nanoseconds", nanoseconds(@interval))
      tables.set_times(nanoseconds(Time.now.to_f - (Clock.now - @since)), nanoseconds(@until - @since))
    end

    # A method that a recording has seen too gets its class from there, so that it is one row of a report.
    def full_names(profiles)
      functions = profiles.flat_map { |profile| Tables.of(profile).functions.compact }
      functions.select { |_name, _file, line| line.positive? }
               .to_h { |name, file, line| [[name[/[^#.]*\z/].to_s, file, line], name] }
    end

    def add_rows(tables)
      places = tables.columns.map { |column| COLUMNS.index(column) }
      rows = {} #: Hash[Array[Integer], Integer]
      rows.compare_by_identity
      @totals.each do |(frames, labels), total|
        rows[total] = tables.add_row(stack(tables, frames, labels["state"]), tables.add_label_set(labels.to_a),
                                     places.map { |place| place ? total[place] : 0 })
      end
      @stretches.each { |total, start, wall| tables.add_event(rows.fetch(total), start / 1000, wall / 1000) }
    end

    def stack(tables, frames, state)
      marks = [("(not sampled)" if frames.empty?), MARKS[state]].compact
      ids = (frames.reverse + marks.map { |name| ThreadDump::Frame.new(name, "", 0, 0) }).map do |frame|
        name = @names.fetch([frame.name, frame.file, frame.start_line], frame.name)
        tables.add_frame(tables.add_function(name, frame.file, frame.start_line), frame.line, 0, false, 0)
      end
      tables.add_stack(0, ids)
    end

    def stats
      note = format("process %<pid>d was stalled for %<seconds>.1f s of this, which was sampled without the GVL, so " \
                    "methods may lack their classes", pid: @pid, seconds: @until - @since)
      { mode: @options.fetch(:mode, :wall), pid: @pid, samples: @totals.values.sum { |total| total[0] },
        duration_ns: nanoseconds(@until - @since), note: }
    end
  end
  private_constant :StallSamples
end
