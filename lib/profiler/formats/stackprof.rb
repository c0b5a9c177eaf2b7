# frozen_string_literal: true

require "json"
require_relative "call_graph"
require_relative "importer"

module Profiler
  module Formats
    # Reads what `stackprof --json` prints.
    class Stackprof
      REBUILT = "stackprof recorded this without `raw: true`, so its stacks are rebuilt from the call graph: " \
                "self values are exact, and totals under recursion are estimates"
      KINDS = { Array => "a list", Hash => "an object", String => "a name" }.freeze
      NUMBERS = (0...(1 << 32))

      def self.read(text)
        new(JSON.parse(text)).profile
      rescue JSON::ParserError, EncodingError
        raise FormatError, "it is truncated, or not valid JSON"
      end

      def initialize(data)
        @data = data
        @frames = data["frames"]
        raise FormatError, "it is JSON, but not stackprof's" unless @frames.is_a?(Hash) && data.key?("mode")

        @ids = {}
        @type, @unit, @weight = measure
        @importer = Importer.new(@type == "samples" ? [Importer::SAMPLES] : [Importer::SAMPLES, [@type, @unit]])
        @importer.tables.set_period(@type, @unit, @weight)
      end

      def profile
        @data["raw"] ? read_raw(expect(@data["raw"], Array)) : read_graph
        stats = { mode: (@type.to_sym if @unit == "nanoseconds"), warning: (REBUILT unless @data["raw"]) }
        @importer.finish(stats.compact)
      end

      private

      def expect(value, type) = value.is_a?(type) ? value : damaged(KINDS.fetch(type), value)
      def entry(id) = @frames.key?(id.to_s) ? expect(@frames[id.to_s], Hash) : damaged("the id of a frame", id)

      # A tool that rewrote the file may have made 3.0 of 3.
      def number(value)
        NUMBERS.cover?(value) && value == value.to_i ? value.to_i : damaged("a count", value)
      end

      def damaged(wanted, found)
        raise FormatError, "it is stackprof's JSON, but damaged: it has #{found.inspect[0, 40]} in place of #{wanted}"
      end

      # The sample type, its unit, and how much of it one sample is.
      def measure
        case @data["mode"]
        when "wall", "cpu" then [@data["mode"], "nanoseconds", number(@data["interval"] || 1000) * 1000]
        when "object" then ["alloc_objects", "count", number(@data["interval"] || 1)]
        else ["samples", "count", 1]
        end
      end

      def frame(id, line)
        @ids[[id, line]] ||= begin
          name, file, start_line = entry(id).values_at("name", "file", "line")
          @importer.frame(expect(name, String), expect(file || "", String), number(start_line || 0), line)
        end
      end

      def add(frames, count) = @importer.add(frames, @type == "samples" ? [count] : [count, count * @weight])

      # Runs of: a depth, that many frames from the root, a count. `raw_lines` lies in step with it.
      def read_raw(raw)
        lines = expect(@data["raw_lines"] || [], Array)
        at = 0
        while at < raw.size
          last = at + number(raw[at]) + 1
          count = number(raw[last])
          add(((at + 1)...last).map { |index| frame(raw[index], line(lines[index])) }, count)
          at = last + 1
        end
      end

      def line(value) = value.is_a?(Integer) && NUMBERS.cover?(value) ? value : 0

      def read_graph
        graph = call_graph
        @frames.each_key do |id|
          graph.each_stack(id, number(entry(id)["samples"] || 0)) do |stack, count|
            add(stack.map { |member| frame(member, 0) }, count)
          end
        end
      end

      def call_graph
        @frames.each_key.with_object(CallGraph.new) do |id, graph|
          expect(entry(id)["edges"] || {}, Hash).each { |callee, count| graph.connect(id, callee, number(count)) }
        end
      end
    end
  end
end
