# frozen_string_literal: true

require_relative "clipping"
require_relative "minutes"

module Profiler
  # Joins what profiles hold of one span, given one at a time. One that reaches outside the span is cut if it has a
  # timeline, and otherwise counts whole.
  class SpanMerge
    attr_reader :span

    # The part of the span's files that it is given, where they are too many to read.
    attr_accessor :share

    # A profile that counts whole is left out if it also holds some of `beside`, the other side of a diff.
    def initialize(span, by_minute: false, beside: nil)
      @span = span
      @by_minute = by_minute
      @beside = beside
      @share = 1r
      @unread = []
      @levels = []
      @inside = []
      @held = 0
      @counts = Hash.new(0)
    end

    def add(profile)
      covered = Elapsed.span(profile)
      return @counts[:undated] += 1 unless covered
      return unless @span.overlap?(covered)

      @inside << (covered & @span)
      part = @span.cover?(covered) ? profile : clip(profile, covered)
      return unless part

      @held += (part.equal?(profile) ? covered : covered & @span).length
      push(@by_minute ? Minutes.label(part) : part, 0)
    end

    def unread(name) = @unread << name
    def empty? = @levels.empty?

    # How many were left out since the other side has them.
    def shared = @counts[:shared]

    # The nanoseconds that its samples stand for: those of the span in which anything was recorded, more by as
    # much as files reach outside it, and less by those that the other side has.
    def length
      recorded = share < 1 ? (TimeSpan.around(@inside)&.length.to_i * share).round : TimeSpan.joint_length(@inside)
      recorded * @held / [@inside.sum(&:length), 1].max
    end

    # Its stats have the span, and `notes` beside its own.
    def profile(notes: [])
      parts = @levels.flatten
      merged = parts.size == 1 ? parts.fetch(0) : Merge.call(parts)
      texts = [*[*notes, *own_notes].map { { note: _1 } }, *warnings.map { { warning: _1 } }]
      stats = Stats.merge([merged.stats, *texts]).merge(Elapsed::ASKED.zip([@span.from, @span.to]).to_h)
      Profile.new(Tables.of(merged), stats)
    end

    private

    def clip(profile, covered)
      clipping = Clipping.new(profile, covered, @span)
      return clipping.profile.tap { @counts[:untimed] += 1 if clipping.untimed? } if clipping.possible?

      shared = @beside&.overlap?(covered)
      @counts[shared ? :shared : :whole] += 1
      profile unless shared
    end

    # Each full batch becomes one profile of the next level, so few are in memory.
    def push(profile, level)
      batch = (@levels[level] ||= []) << profile
      push(Merge.call(batch.shift(Merge::BATCH)), level + 1) if batch.size == Merge::BATCH
    end

    def files(kind) = "#{@counts[kind]} #{@counts[kind] == 1 ? "file" : "files"}"

    def own_notes
      { whole: "Counted whole, since only a timeline can be cut: #{files(:whole)} partly outside the span",
        untimed: "What is not on the timeline, such as allocations, is of the whole file" }
        .select { |kind, _text| @counts[kind].positive? }.values
    end

    def warnings
      [("left out #{files(:undated)} with no time of recording" if @counts[:undated].positive?),
       ("cannot read #{@unread.first(3).join(", ")}, which may hold some of the span" if @unread.any?),
       ("the span is long, so this is an even #{(share * 100).to_f.round(1)}% of its files" if share < 1)].compact
    end
  end
  private_constant :SpanMerge
end
