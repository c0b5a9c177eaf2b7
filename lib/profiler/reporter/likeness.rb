# frozen_string_literal: true

module Profiler
  module Reporter
    # Says how the sides of a diff differ in ways that move the numbers though the code is the same. What a file does
    # not tell is taken to be alike.
    class Likeness
      # The sample types that an option adds, for files that do not list their options.
      COLUMNS = { "allocations" => "alloc_objects", "heap" => "inuse_objects" }.freeze

      def initialize(pair)
        @sides = [pair.before, pair.after]
        @scaled = pair.scaling.any?
      end

      def warnings = [(work unless @scaled), *settings].compact

      # Those that are not about the amount of work.
      def settings = [options, ruby, jit].compact

      private

      def stats = @sides.map { |side| side.profile.stats }

      def work
        loads = @sides.map { |side| Workload.new(side) }
        word = (%w[request test].find { |kind| loads.all? { _1.count(kind).positive? } } if loads.none?(&:guessed?))
        word ||= "file"
        was, now = loads.map { |load| load.count(word) }
        return if was == now

        "the sides are not alike: before has #{was} #{word}#{"s" if was != 1} and after has #{now}; " \
          "--per #{word} scales them"
      end

      def options
        was, now = chosen
        changed = (was.keys | now.keys).reject { |name| was[name] == now[name] }
        return if changed.empty?

        before, after = [was, now].map do |given|
          changed.map { |name| "#{name}: #{given.fetch(name) { Options::DEFAULTS[name.to_sym] }}" }.join(", ")
        end
        "the sides were recorded with different options: before with #{before}, and after with #{after}"
      end

      # For each side, name => value.
      def chosen
        shared = %i[mode interval].select { |key| stats.all? { _1[key] } }
        @sides.map do |side|
          side.profile.stats.slice(*shared).to_h { |key, value| [key.name, value.to_s] }.merge(listed(side))
        end
      end

      def listed(side)
        return side.profile.stats[:options].to_s.scan(/(\w+)=(\S+)/).to_h if stats.all? { _1[:options] }
        return {} unless stats.all? { _1[:mode] }

        COLUMNS.transform_values { |type| (!side.tables.column(type).nil?).to_s }
      end

      def ruby
        was, now = stats.map { |each| each[:ruby] }
        "the sides ran on different Rubies: before on #{was}, and after on #{now}" if was && now && was != now
      end

      def jit
        was, now = @sides.map { |side| jit_of(side)&.then { |name| name == "none" ? "no JIT" : name.upcase } }
        "the sides ran with different JITs: before with #{was}, and after with #{now}" if was && now && was != now
      end

      # A compiled frame shows a JIT, but the lack of one shows nothing.
      def jit_of(side)
        side.profile.stats[:jit]&.to_s || side.catalog.codes.find { |code| code.kind == :jit }&.name&.[](/(\w+)\]\z/, 1)
      end
    end
  end
end
