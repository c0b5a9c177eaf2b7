# frozen_string_literal: true

require_relative "../profile/memory_track"

module Profiler
  module Reporter
    # How large the process was, which part of it grew, and what usually helps. Forks share pages, so the sizes of
    # several processes do not add up: this is about the one that grew most, or else the largest.
    class MemoryUse
      PARTS = { objects: "Ruby objects", empty_slots: "empty slots", c_memory: "C memory in use",
                malloc_free: "freed but kept by malloc", other: "other" }.freeze
      REMEDIES = {
        objects: "Find what holds them with --retainers, or `profiler heap PID`",
        empty_slots: "The heap grew for a peak of objects that have died, so work in batches; GC.compact frees pages",
        c_memory: "Unless code was loaded or compiled, look for a C extension that leaks or whose objects pile up",
        other: "That is mapped files, thread stacks, JIT code and what C libraries map for themselves"
      }.freeze
      MALLOC_REMEDIES = {
        glibc: "Set MALLOC_ARENA_MAX=2, or use jemalloc; malloc_trim(0) gives it back at once",
        jemalloc: "Set MALLOC_CONF=background_thread:true,dirty_decay_ms:1000 to give it back sooner"
      }.freeze
      HOLDERS_SHOWN = "This profile says what holds them"
      NO_TOTALS = "That includes all C memory, since this malloc gives no totals"
      # Less growth than this, or than a twentieth, is not worth a word.
      GROWTH = 8 << 20
      # Nor is a part that grew by less than this, as the recording's own memory can make it.
      GROWN = Hash.new(16 << 20).update(objects: 0).freeze
      # Nor one that does not grow and is smaller than this. A healthy Rails app has over 100 MiB of C memory.
      LARGE = Hash.new(64 << 20).update(c_memory: 256 << 20, other: 256 << 20).freeze

      # Those of the process that is reported on.
      attr_reader :readings

      def initialize(profile)
        @tables = Tables.of(profile)
        @allocator = profile.stats[:allocator]
        @all = MemoryTrack.of(profile)
        pid, readings = @all.max_by { |_pid, own| [growth(own), own.fetch(-1)[:rss].to_i] }
        @pid = pid
        @readings = readings || []
        @first, @last = @readings.values_at(0, -1).map(&:to_h)
      end

      def lines = [sizes_line, *explanation].compact

      # Said in a profile of time only if the process grew.
      def sizes_line
        return unless @readings.size > 1 && (grew? || of_memory?)

        sizes = { "RSS" => :rss, "Ruby heap" => :heap }.filter_map do |name, key|
          before, after = [@first, @last].map { |reading| reading[key] }
          "#{name} #{bytes(before)} -> #{bytes(after)} (#{Amounts.signed(after - before, "bytes")})" if before && after
        end
        "#{sizes.join(", ")}#{process}" if sizes.any?
      end

      def explanation
        now = parts(@last) or return []
        sum = Amounts.equation(now.transform_keys { |part| PARTS.fetch(part) }, "bytes")
        ["RSS #{sum}#{process unless sizes_line}", verdict].compact
      end

      def facts
        return if @readings.empty?

        { pid: @pid&.nonzero?, rss: @last[:rss], heap: @last[:heap], parts: parts(@last), changes:, cause:, advice: }
      end

      private

      def bytes(value) = Amounts.text(value, "bytes")
      def of_memory? = @tables.columns.any? { |_type, unit| unit == "bytes" }
      def holders? = @tables.column("retained_space") || @tables.labels.any? { |set| set.key?("retainer") }
      def grew? = growth(@readings).positive?
      def process = (", in process #{@pid}, which #{grew? ? "grew most" : "is the largest"}" if @all.size > 1)

      def growth(readings)
        before, after = readings.values_at(0, -1).map { |reading| reading&.[](:rss) }
        before && after && after - before >= [GROWTH, before / 20].max ? after - before : 0
      end

      # They add up to RSS. What was never touched or has been given back is not resident, so the parts that are
      # most surely there get their share first.
      def parts(reading)
        rss, slots, used = reading.values_at(:rss, :slots, :malloc_used)
        return unless rss && slots

        owned = reading[:owned].to_i
        claims = { objects: slots + owned, empty_slots: reading[:heap].to_i - slots }
        claims.update(c_memory: used - owned, malloc_free: reading[:malloc_free].to_i) if used
        shares = share_out(rss - reading[:rss_files].to_i, claims)
        shares.merge(other: rss - shares.values.sum)
      end

      def share_out(room, claims)
        left = [room, 0].max
        claims.transform_values { |claim| claim.clamp(0, left).tap { |share| left -= share } }
      end

      def changes
        before = parts(@first)
        after = parts(@last)
        return unless before && after && before.keys == after.keys && @readings.size > 1

        after.to_h { |part, size| [part, size - before.fetch(part)] }
      end

      def explains_growth? = grew? && !changes.nil?

      def cause
        sizes, bounds = explains_growth? ? [changes, GROWN] : [parts(@last), LARGE]
        part, size = sizes&.max_by { |_part, bytes| bytes }
        part if part && size.to_i >= bounds[part]
      end

      def advice
        part = cause or return
        return HOLDERS_SHOWN if part == :objects && holders?
        return NO_TOTALS if part == :other && !@last[:malloc_used]

        REMEDIES[part] || MALLOC_REMEDIES[@allocator] || MALLOC_REMEDIES[:glibc]
      end

      def verdict
        part = cause or return
        return "Largest: #{PARTS.fetch(part)}. #{advice}" unless explains_growth?

        "Grew most: #{PARTS.fetch(part)} (#{Amounts.signed(changes&.fetch(part) || 0, "bytes")}). #{advice}"
      end
    end
  end
end
