# frozen_string_literal: true

require_relative "../files/profile_name"
require_relative "../options/time_filter"
require_relative "../profile/span_merge"
require_relative "windows"

module Profiler
  # Reads a span of time out of many files. The names of continuous and request profiles say which to open. Any other
  # file is opened to learn when it was recorded.
  class SpanReader
    # Nothing was recorded in a span.
    class Empty < Error; end

    # A request's name has its start and its length to the millisecond.
    ROUNDING = 1_000_000

    class << self
      # Files, folders and IOs.
      def of(sources)
        named, rest = sources.partition { |source| timed_name?(source) }
        folders = named.group_by { File.dirname(_1) }.transform_values { |all| all.map { File.basename(_1) } }
        listings = folders.to_a # : Array[untyped]
        new(listings + rest.map { |source| listing(source) }, subject: subject(sources)) do |folder, name|
          folder ? load_listed(folder, name) : Loader.load(name)
        end
      end

      # What a report's keywords choose of one profile, with its minutes if they sum by that.
      def part_of(profile, options)
        by_minute = Minutes.wanted?(options[:by])
        filter = TimeFilter.of(options) or return by_minute ? Minutes.label(profile) : profile

        reader = new([[nil, [profile]]], subject: "the profile") { profile }
        reader.read(filter.span { reader.covered }, by_minute:).profile(notes: filter.notes)
      end

      private

      def timed_name?(source)
        name = source.is_a?(String) ? File.basename(source) : ""
        (WindowName.match?(name) || !ProfileName.parse(name).nil?) && File.file?(source)
      end

      def listing(source)
        return [nil, [source]] unless source.is_a?(String) && File.directory?(source)

        names = Loader.listed(source)
        names.empty? ? [nil, Loader.expand([source])] : [source, names]
      end

      def subject(sources) = sources.one? && sources.first.is_a?(String) ? UTF8.scrub(sources.first) : "the input"

      # A folder that is being written to loses its oldest files.
      def load_listed(folder, name)
        path = File.join(folder, name)
        Loader.load(path) if File.file?(path)
      rescue Errno::ENOENT
        nil
      end
    end

    # `listings` are pairs of a folder, or nil, and what is in it. The block loads one of those, or returns nil. With
    # `lenient`, a damaged continuous file is left out with a warning.
    def initialize(listings, subject:, lenient: false, &load)
      @subject = subject
      @lenient = lenient
      @load = load
      @windows = []
      @requests = []
      @others = []
      @kept = {}
      listings.each { |folder, names| folder ? sort_out(folder, names) : @others.concat(names.map { [nil, _1] }) }
    end

    # From the first start to the last end.
    def covered
      @covered ||= TimeSpan.around([*@windows.map { |_folder, windows| windows.covered },
                                    *@requests.map(&:last), *other_spans.compact]) ||
                   raise(Error, "#{@subject} does not say when it was recorded, so no time can be chosen from it")
    end

    # A SpanMerge of the span, which takes the options. Past `most` continuous files, only a share of them is read,
    # evenly. Raises Empty, with what is covered, if there is nothing.
    def read(span, most: nil, **options)
      merge = SpanMerge.new(span, **options)
      merge.share = Rational(most, [@windows.sum { |_, windows| windows.ending_in(span).size }, most].max) if most
      @windows.each { |folder, windows| read_windows(merge, folder, windows) }
      @requests.each { |folder, name, named| add(merge, @load.call(folder, name)) if span.overlap?(named) }
      read_others(merge)
      merge.empty? ? raise(Empty, why_empty(merge)) : merge
    end

    # The nanoseconds that a merge stands for. The time between requests is part of that.
    def length(merge) = [@requests.empty? ? merge.length : (merge.span & covered).length, 1].max

    private

    def sort_out(folder, names)
      windows, rest = names.partition { |name| WindowName.match?(name) }
      @windows << [folder, Windows.new(windows)] if windows.any?
      rest.sort.each do |name|
        parsed = ProfileName.parse(name)
        next @others << [folder, name] unless parsed

        start = TimeSpan.nanos(parsed.time)
        @requests << [folder, name, TimeSpan.new(start, start + (parsed.duration * 1e9).round + ROUNDING)]
      end
    end

    def add(merge, profile) = profile && merge.add(profile)

    def read_windows(merge, folder, windows)
      credit = 1 - merge.share
      windows.each_in(merge.span) do |name, likely|
        next if (credit += merge.share) < 1

        credit -= 1
        profile = likely && !@lenient ? @load.call(folder, name) : try(folder, name) { merge.unread(name) }
        add(merge, profile)
        profile && Elapsed.span(profile)
      end
    end

    def read_others(merge)
      @others.each_index do |at|
        known = @other_spans&.[](at)
        add(merge, other(at)) if known.nil? || merge.span.overlap?(known)
      end
    end

    # A damaged file that is most likely outside the span is no reason to fail.
    def try(folder, name)
      @load.call(folder, name)
    rescue FormatError, SystemCallError
      yield
      nil
    end

    # A pipe can be read only once, and a few files are worth keeping too.
    def other(at)
      @kept.fetch(at) do
        folder, name = @others.fetch(at)
        profile = @load.call(folder, name)
        on_disk = folder || (name.is_a?(String) && File.file?(name))
        @kept[at] = profile if @others.size <= Merge::BATCH || !on_disk
        profile
      end
    end

    def other_spans = @other_spans ||= @others.each_index.map { |at| other(at)&.then { Elapsed.span(_1) } }

    def why_empty(merge)
      span = merge.span
      return "all that was recorded in the span #{span.text} is in the other side's files" if merge.shared.positive?

      all = TimeSpan.new(true_start, covered.to)
      "nothing was recorded in the span #{span.text}; #{@subject} covers #{all.text(exact: false)}" \
        "#{", with a gap there" if all.overlap?(span)}"
    end

    def true_start
      firsts = @windows.map do |folder, windows|
        try(folder, windows.names.fetch(0)) { nil }&.then { Elapsed.span(_1) } || windows.covered
      end
      [*firsts, *@requests.map(&:last), *other_spans].compact.map(&:from).min || covered.from
    end
  end
  private_constant :SpanReader
end
