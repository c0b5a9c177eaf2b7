# frozen_string_literal: true

require_relative "stackprof/call_graph"
require_relative "stackprof/times"
require_relative "stackprof/totals"

module Profiler
  module Formats
    module Readers
      # What stackprof records, from its dump or its JSON. A frame's id is an Integer or a String of one.
      class Stackprof
        include Checks

        REBUILT = "stackprof recorded this without `raw: true`: each method's self and total are its own, " \
                  "but the stacks are estimates"
        GC_FRAMES = ["(garbage collection)", "(marking)", "(sweeping)"].freeze
        MISSED = "(missed samples)"

        def self.reads?(data) = data.is_a?(Hash) && data["frames"].is_a?(Hash) && data.key?("mode")

        def initialize(data, budget)
          @data = data
          @budget = budget
          @frames = data["frames"].to_h { |id, entry| [id.to_s, table(entry)] }
          @ids = Hash.new { |by_line, line| by_line[line] = {} }
          @type, @unit, @weight = measure
          column = [@type, @unit] # : [String, String]
          @importer = Importer.new([Importer::SAMPLES, column].uniq, budget)
        end

        def profile
          runs = @data["raw"] ? raw_runs(list(@data["raw"])) : rebuilt_runs
          warnings = [(REBUILT unless @data["raw"] || runs.empty?)]
          @unit == "nanoseconds" ? timed_profile(runs, warnings) : counted_profile(runs, warnings)
        end

        private

        def format_name = "stackprof's"
        def entry(id) = (@frames[id.to_s] unless id.is_a?(Enumerable)) || damaged("the id of a frame", id)

        # The sample type, its unit, and how much of it one sample is.
        def measure
          case @data["mode"]
          when "wall", "cpu" then [@data["mode"], "nanoseconds", count(@data["interval"] || 1000) * 1000]
          when "object" then ["alloc_objects", "count", count(@data["interval"] || 1)]
          else ["samples", "count", 1]
          end
        end

        def counted_profile(runs, warnings)
          @importer.tables.set_period(@type, @unit, @weight)
          runs.each do |stack, samples|
            @importer.add(stack, @type == "samples" ? [samples] : [samples, samples * @weight])
          end
          @importer.finish(warnings:)
        end

        def timed_profile(runs, warnings)
          main = @frames.each_value.any? { |entry| entry["name"] == "<main>" }
          times = Times.new(@data, runs.sum(&:last), @weight, main:)
          total = add_timed(runs, times)
          @importer.times(0, total) if @type == "wall"
          @importer.tables.set_period(@type, @unit, times.tick)
          @importer.finish(mode: @type.to_sym, warnings: warnings + times.warnings)
        end

        # Returns the time in all.
        def add_timed(runs, times)
          clock = 0
          runs.each_with_index do |(stack, samples), index|
            length = times.take(samples)
            length += times.take_tail if index == runs.size - 1 && !ends_in_gc?
            row = @importer.add(stack, [samples, length])
            @importer.event(row, clock, length) if times.in_order?
            clock += length
          end
          @importer.add(@importer.stack([@importer.frame(MISSED)]), [0, times.missed]) if times.missed.positive?
          clock + times.missed
        end

        # A sample of GC is never held.
        def ends_in_gc? = GC_FRAMES.include?(@frames.dig(list(@data["raw"] || [])[-2].to_s, "name"))

        def frame(id, at)
          @ids[at][id] ||= begin
            name, file, start_line = entry(id).values_at("name", "file", "line")
            @importer.frame(text(name), text(file), line(start_line), line(at))
          end
        end

        # Stacks and their counts. `raw` is runs of: a depth, that many frames from the root, a count. `raw_lines`
        # lies in step with it.
        def raw_runs(raw)
          lines = list(@data["raw_lines"] || [])
          runs = [] # : Array[[Integer, Integer]]
          at = 0
          while at < raw.size
            first = at + 1
            at = first + count(raw[at]) + 1
            samples = count(raw[at - 1])
            runs << [raw_stack(raw, lines, first...(at - 1)), samples]
          end
          runs
        end

        def raw_stack(raw, lines, range)
          Importer.check_depth(range.size.to_i)
          @importer.stack(range.map { |index| frame(raw[index], lines[index]) })
        end

        def rebuilt_runs
          lines = @frames.transform_values { |entry| self_by_line(entry) }
          rebuilt_paths.flat_map { |path, samples| split_by_line(path, samples, lines.fetch(path.fetch(-1))) }
        end

        def rebuilt_paths
          totals = @frames.transform_values { |entry| entry["total_samples"] }.compact.transform_values { count(_1) }
          graph = CallGraph.new(calls, totals, @budget)
          paths = @frames.flat_map { |id, entry| graph.stacks(id, count(entry["samples"] || 0)) }
          gc = @frames.select { |_id, entry| GC_FRAMES.include?(entry["name"]) }.keys
          Totals.new(paths, graph, @budget, apart: gc).fit(totals)
        end

        def calls
          @frames.flat_map do |id, entry|
            table(entry["edges"] || {}).map { |callee, samples| [id, callee.to_s, count(samples)] }
          end
        end

        # Each line has its total and its self.
        def self_by_line(entry)
          table(entry["lines"] || {}).filter_map do |number, counts|
            [number.to_s[0, 20].to_i, count(counts[1])] if counts.is_a?(Array) && counts[1] != 0
          end
        end

        # Gives the leaf's samples their lines, and uses those up.
        def split_by_line(path, samples, lines)
          parent = @importer.stack(path[0...-1].to_a.map { |id| frame(id, nil) })
          runs = [] # : Array[[Integer, Integer]]
          while samples.positive?
            number, left = lines.pop || [0, samples]
            share = [left, samples].min
            lines.push([number, left - share]) if left > share
            runs << [@importer.stack([frame(path.last, number)], parent), share]
            samples -= share
          end
          runs
        end
      end
    end
  end
end
