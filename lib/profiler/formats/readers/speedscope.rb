# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # speedscope's own JSON, sampled or evented. Each of its profiles becomes a thread.
      class Speedscope
        include Checks

        NANOSECONDS = { "nanoseconds" => 1, "microseconds" => 1000, "milliseconds" => 10**6, "seconds" => 10**9 }.freeze
        # Its files do not say what they measure, so this is the sample type for each unit. Ours say, in `name`.
        TYPES = { "nanoseconds" => "wall", "bytes" => "space", "count" => "samples" }.freeze
        # What ThreadLabels.title writes.
        TITLE = /\A(?<thread_name>.*) \((?=\w)(?<thread_id>\d+)?(?:(?:, )?pid (?<pid>\d+))?\)\z/m

        def self.reads?(data) = data.is_a?(Hash) && data.key?("profiles") && data.key?("shared")

        def initialize(data, budget)
          @name = data["name"]
          @shared = list(table(data["shared"])["frames"])
          @ours = data["exporter"].is_a?(String) && data["exporter"].start_with?("profiler ")
          @profiles = list(data["profiles"]).map { |profile| table(profile) }
          raise FormatError, "it is speedscope's JSON, but holds no profiles" if @profiles.empty?

          @frames = {}
          @count_unit, @count_scale = Importer.unit_for(bare_counts)
          @units = @profiles.map { |profile| unit(profile) }.uniq.reverse
          @importer = Importer.new(@units.map { |unit| column(unit) }, budget)
        end

        def profile
          @profiles.each do |profile|
            case profile["type"]
            when "sampled" then read_samples(profile, labels(profile))
            when "evented" then read_events(profile, labels(profile))
            else damaged("sampled or evented", profile["type"])
            end
          end
          @importer.finish
        end

        private

        def format_name = "speedscope's JSON"

        def unit(profile)
          return "nanoseconds" if NANOSECONDS.key?(profile["unit"])

          { "bytes" => "bytes", "none" => "count" }.fetch(profile["unit"]) { |other| damaged("a unit", other) }
        end

        def column(unit)
          name = @ours && @units.one? && @name ? text(@name) : TYPES.fetch(unit)
          [name, unit == "count" ? @count_unit : unit]
        end

        def scale(profile) = NANOSECONDS[profile["unit"]] || (unit(profile) == "count" ? @count_scale : 1)

        def bare_counts
          @profiles.select { |profile| unit(profile) == "count" }.flat_map do |profile|
            next list(profile["weights"]).map { |weight| amount(weight) } if profile["type"] == "sampled"

            list(profile["events"] || []).map { |event| number(table(event)["at"]) }
                                         .each_cons(2).map { |from, to| (to.to_f - from.to_f).abs }
          end
        end

        def labels(profile)
          name = text(profile["name"])
          return 0 if name.empty? || (@ours && name == "all threads")

          @importer.labels((TITLE.match(name)&.named_captures if @ours) || { thread_name: name })
        end

        def frame(index)
          @frames[index] ||= begin
            name, file, start_line = table(item(@shared, index)).values_at("name", "file", "line")
            @importer.frame(text(name), text(file), line(start_line))
          end
        end

        def add(stack, value, column, labels)
          @importer.add(stack, Array.new(@units.size) { |index| index == column ? value : 0 }, labels)
        end

        # An empty stack is how the format shows a gap.
        def read_samples(profile, labels)
          samples, weights = profile.values_at("samples", "weights").map { |value| list(value) }
          damaged("#{samples.size} weights", weights.size) unless samples.size == weights.size
          scale = scale(profile)
          column = @units.index(unit(profile)).to_i
          samples.zip(weights) do |frames, weight|
            stack = @importer.stack(list(frames).map { |index| frame(index) })
            add(stack, (amount(weight) * scale).round, column, labels) unless stack.zero?
          end
        end

        def read_events(profile, labels)
          column = @units.index(unit(profile)).to_i
          timed = unit(profile) == "nanoseconds"
          each_stretch(list(profile["events"]), scale(profile)) do |stack, start, length|
            row = add(stack, length, column, labels)
            @importer.event(row, start - origin, length) if timed
          end
        end

        # When the earliest profile starts, in nanoseconds.
        def origin
          @origin ||= @profiles.select { |profile| profile["type"] == "evented" && unit(profile) == "nanoseconds" }
                               .map { |profile| (number(profile["startValue"] || 0) * scale(profile)).round }.min || 0
        end

        # Yields each stack that was open between two events, with its start and length.
        def each_stretch(events, scale)
          open = [] # : Array[[untyped, Integer]]
          events.reduce(-Float::INFINITY) do |last, event|
            now = (number(table(event)["at"]) * scale).round
            raise FormatError, "it is speedscope's JSON, but its events are out of order" if now < last

            yield open.fetch(-1).last, last.to_i, now - last.to_i if open.any? && now > last
            follow(event, open)
            now
          end
          raise FormatError, "it is speedscope's JSON, but it ends with frames still open" if open.any?
        end

        def follow(event, open)
          index = event["frame"]
          case event["type"]
          when "O" then open.push([index, @importer.stack([frame(index)], open.last&.last || 0)])
          when "C" then damaged("the frame that opened last", index) unless open.any? && open.pop&.first == index
          else damaged("the type O or C", event["type"])
          end
        end
      end
    end
  end
end
