# frozen_string_literal: true

require_relative "../runtime/utf8"
require_relative "file_counts"

module Profiler
  # A profile's stats: how they add up, and how they travel in a pprof file's comments.
  module Stats
    FORMAT = 1
    HIDDEN = "#profiler "
    VISIBLE = "profiler: "
    MAX_FOREIGN = 1000
    PAIR = /\b(\w++)=(:?"(?:[^"\\]|\\.)*+"|\S+)/

    SUMS = %i[samples dropped truncated skipped_ticks abandoned_walks timeline_dropped cost_ns duration_ns
              allocation_samples native_fallbacks unsampled_ns queries queue_ns profiles requests].freeze
    # Of these the least is kept, or the greatest.
    EXTREMES = { tick_ns: 0, pause_ns: 1 }.freeze
    TEXTS = %i[warning note].freeze
    LOSSES = {
      dropped: "samples charged to (dropped)",
      truncated: "stacks cut at max_depth",
      abandoned_walks: "stacks that could not be read",
      timeline_dropped: "events left out of the timeline",
      native_fallbacks: "native stacks cut to one frame"
    }.freeze

    class << self
      # What a reader of the profile should be told, one line each.
      def warnings(stats)
        losses = LOSSES.filter_map { |key, text| "#{text}: #{stats[key]}" if count(stats[key]).positive? }
        [*stats[:warning]&.to_s, *losses]
      end

      # What is worth knowing, though nothing was lost.
      def note(stats) = stats[:note]&.to_s

      # pprof hides a comment that starts with "#", and prints the rest above every report.
      def comments(stats)
        pairs = { format: FORMAT, **stats }.compact.map { |key, value| "#{key}=#{dump(value)}" }
        [HIDDEN + pairs.join(" "), *[*warnings(stats), note(stats)].compact.map { |text| (VISIBLE + text).scrub }]
      end

      # The comments of a loaded file that did not come from .comments.
      def foreign(comments) = comments.reject { |text| text.start_with?(HIDDEN, VISIBLE) }.uniq.first(MAX_FOREIGN)

      # A file that pprof merged holds one hidden comment for each of its sources.
      def parse(comments)
        all = comments.select { |text| text.start_with?(HIDDEN) }.map { |text| parse_comment(text) }
        merge(all.size > 1 ? all.map { |stats| { profiles: 1 }.merge(stats.except(FileCounts::KEY)) } : all)
      end

      # Counts add up, and warnings and notes are joined. Anything else is kept only where all sides agree.
      def merge(all)
        all.flat_map(&:to_a).group_by(&:first)
           .to_h { |key, pairs| [key, combine(key, pairs.map(&:last).compact)] }.compact
      end

      private

      def count(value) = value.is_a?(Integer) ? value : 0

      def combine(key, values)
        return values.sum { |value| count(value) } if SUMS.include?(key)
        return values.grep(Integer).minmax.at(EXTREMES.fetch(key)) if EXTREMES.key?(key)
        return values.flat_map { |value| value.to_s.split("; ") }.uniq.join("; ") if TEXTS.include?(key) && values.any?

        values.first if values.uniq.size == 1
      end

      def dump(value)
        case value
        when Symbol then ":#{dump(value.name)}"
        when String then UTF8.scrub(value).dump
        else value.to_s
        end
      end

      def parse_comment(text)
        stats = text.scan(PAIR).to_h { |key, value| [key.to_s.to_sym, undump(value.to_s)] }
        format = count(stats.delete(:format))
        raise FormatError, "it has format #{format}, and needs a newer version of profiler" if format > FORMAT

        stats
      end

      def undump(text)
        case text
        when /\A"/ then UTF8.scrub(text.undump).freeze
        when /\A:"/ then undump(text.delete_prefix(":"))&.to_sym
        when "true", "false" then text == "true"
        else Integer(text, 10, exception: false) || Float(text, exception: false)
        end
      rescue RuntimeError
        nil # not a String that #dump wrote
      end
    end
  end
  private_constant :Stats
end
