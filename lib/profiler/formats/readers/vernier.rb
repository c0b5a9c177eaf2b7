# frozen_string_literal: true

require_relative "vernier/stacks"
require_relative "vernier/times"

module Profiler
  module Formats
    module Readers
      # The Firefox Profiler's processed format, with tables in each thread, as vernier and pf2 write it.
      class Vernier
        include Checks

        STATES = { "Idle" => "blocked", "Stalled" => "gvl_wait" }.freeze
        RETAINED = [%w[inuse_objects count], %w[inuse_space bytes]].freeze
        # The file does not say how many objects one stands for.
        ALLOCATIONS = %w[alloc_samples count].freeze

        def self.reads?(data)
          data.is_a?(Hash) && data["meta"].is_a?(Hash) && data["threads"].is_a?(Array) &&
            data["threads"].all? { |thread| thread.is_a?(Hash) && thread.key?("funcTable") }
        end

        def initialize(data, budget)
          @meta = data["meta"]
          @threads = data["threads"]
          @strings = data["shared"]["stringArray"] if data["shared"].is_a?(Hash)
          @categories = list(@meta["categories"] || []).map { |category| table(category)["name"] }
          @columns = columns
          @importer = Importer.new(@columns, budget)
          @labels = {}
        end

        def profile
          times = Times.new(@threads) if timed?
          @threads.each { |thread| read_thread(thread, times) }
          return @importer.finish unless times

          @importer.tables.set_period("wall", "nanoseconds", times.interval)
          @importer.times((number(@meta["startTime"] || 0) * 1_000_000).round, times.duration)
          @importer.finish(mode: :wall)
        end

        private

        def format_name = "vernier's JSON"
        def retained? = @threads.any? { |thread| table(thread["samples"])["weightType"] == "bytes" }

        # Samples that were taken by hand are no measure of time, and pf2's file does not name its clock.
        def timed?
          by_hand = @threads.all? { |thread| thread.values_at("name", "tid") == ["custom", 0] }
          @meta["product"] == "Ruby/Vernier" && !retained? && !by_hand
        end

        def columns
          return RETAINED if retained?

          allocations = @threads.any? { |thread| thread["jsAllocations"] }
          [(ALLOCATIONS if allocations), Importer::SAMPLES, (Importer::WALL if timed?)].compact
        end

        def read_thread(thread, times)
          @labels.clear
          stacks = Stacks.new(thread, thread["stringArray"] || @strings, @importer)
          if times
            read_times(thread, stacks, times)
          else
            each_sample(thread["samples"]) { |index, weight| add(stacks[index], counts(weight), labels(thread)) }
          end
          allocations = thread["jsAllocations"] or return
          each_sample(allocations) { |index, weight| add(stacks[index], { "alloc_samples" => weight }, labels(thread)) }
        end

        def counts(weight) = { "samples" => weight, "inuse_objects" => 1, "inuse_space" => weight }

        def each_sample(samples)
          weights = list(table(samples)["weight"] || [])
          list(samples["stack"]).each_with_index { |index, at| yield index, amount(weights[at] || 1).round, at }
        end

        def read_times(thread, stacks, times)
          clock = times.of(thread)
          each_sample(thread["samples"]) do |index, weight, at|
            state = STATES.fetch(stacks.category(index, @categories), "running")
            own = [stacks[index], labels(thread, state)] # : [Integer, Integer]
            add(own.first, { "samples" => weight }, own.last)
            clock.each_part(at, running: state == "running") do |start, length, gc|
              stack, set = gc ? [gc_stack, labels(thread, "gc")] : own
              @importer.event(add(stack, { "wall" => length }, set), start, length)
            end
          end
        end

        def gc_stack = @gc_stack ||= @importer.stack([@importer.frame("(garbage collection)")])
        def add(stack, values, labels) = @importer.add(stack, @columns.map { |name, _| values.fetch(name, 0) }, labels)

        def labels(thread, state = nil) = @labels[state] ||= @importer.labels({ **identity(thread), state: })

        # Vernier names the main thread after the program, and ends the name that it makes up for another with an
        # object id. It knows no system id for a thread that has ended.
        def identity(thread)
          name, _, object_id = text(thread["name"]).partition(/ \(\d+\)\z/)
          name = "main" if thread["isMainThread"] && @columns.include?(Importer::WALL)
          id = line(thread["tid"]).nonzero? || object_id[/\d+/]
          { thread_name: (name unless name.empty?), thread_id: id&.to_s }
        end
      end
    end
  end
end
