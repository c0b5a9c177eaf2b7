# frozen_string_literal: true

require "json"
require "zlib"
require_relative "../../reporter"
require_relative "../../runtime/utf8"
require_relative "event_table"
require_relative "excerpts"
require_relative "method_table"
require_relative "side"

module Profiler
  module Formats
    module HTML
      # The data in a page, as page/payload.js reads it. Whatever the page and the report must agree on is decided by
      # the Reporter and travels here. Both parts are deflated and in Base64, so no text of the profile's is ever in
      # the markup.
      class Payload
        # In a diff, `selection` is the newer side of `pair`.
        def initialize(selection, title:, pair: nil, source: false)
          @selection = selection
          @pair = pair
          @title = UTF8.scrub(title)
          # A snapshot has a frame for every constant, and so would carry the line that sets each, secrets and all.
          @source = source && !Reporter::Holders.in?(selection)
          @sides = [selection, pair&.before].compact.map { |side| Side.new(side, pair) }
          @methods = MethodTable.new(selection, pair)
          @label_sets = @sides.flat_map(&:label_sets).compact.uniq
        end

        def names
          json = JSON.generate(
            title: @title, types: types.map { |name, unit| describe(name, unit) },
            start:, rules:, **@methods.to_h(@source ? Excerpts.of(@selection.catalog.sites) : {}),
            labelSets: @label_sets, notices:, noise:, sides: @sides.map(&:summary), **events
          )
          [Zlib::Deflate.deflate(json)].pack("m0")
        end

        def columns
          sets = @label_sets.each_with_index.to_h
          deflate do |write|
            @sides.zip(@methods.by_frame) do |side, methods|
              write.call(methods.to_a.pack(Side::IDS))
              side.each_column(types.map(&:first), estimated, sets, &write)
            end
            @sides.fetch(0).each_event_column(&write) unless @pair
          end
        end

        private

        # Events nest, so which of their times add up depends on the filters. The table of events has those times.
        def types
          all = @pair&.types || @selection.tables.columns.push([@selection.type, @selection.unit]).uniq(&:first)
          all.reject { |name, _unit| name == Reporter::Events::TIME && name != @selection.type }
        end

        def events = @pair ? { findings: [], eventKinds: [] } : EventTable.new(@selection, @methods).to_h

        def estimated = @estimated ||= types.map(&:first).select { |name| @sides.any? { _1.estimated?(name) } }

        def describe(name, unit)
          { name:, unit:, noun: Reporter::Summary.noun(name), terms: Reporter::Summary.terms(name, @selection.labels),
            estimated: estimated.include?(name) }
        end

        # The choices that the page opens with.
        def start
          query = @selection.query
          { type: (@pair || @selection).type, app: query[:app] == true, ruby: query[:native] == false,
            idle: @selection.counts_idle?, chains: !Reporter::Holders.in?(@selection) }
        end

        def rules
          { scales: Reporter::Amounts::SCALES, states: Reporter::Summary::STATES.to_a, none: Reporter::Breakdown::NONE,
            waitingStates: Reporter::Summary::WAITING, cpuWait: Reporter::Summary::CPU_WAIT,
            lineless: Reporter::MethodViews.lineless(@selection.catalog.codes),
            deviations: Reporter::Margins::DEVIATIONS, confidence: Reporter::Margins::CONFIDENCE,
            shortestChain: Reporter::CallTree::SHORTEST_CHAIN, unbranched: Reporter::CallTree::UNBRANCHED }
        end

        # Only the report can judge that, so it holds for the totals that the page opens with.
        def noise
          pair = @pair or return
          { type: pair.type, totals: pair.totals, text: Reporter::Diff::NOISE } if Reporter::Diff.new(pair).noise?
        end

        def notices
          pair = @pair or return @sides.fetch(0).notices

          options = @selection.query.narrowing
          [("Written with #{options.join(" ")}" if options.any?), *@selection.filter.misses,
           pair.scaling.note, *Reporter::Likeness.new(pair).warnings].compact +
            @sides.zip(%w[After Before]).flat_map { |side, word| side.notices.map { |notice| "#{word}: #{notice}" } }
        end

        def deflate
          stream = Zlib::Deflate.new(Zlib::BEST_SPEED)
          yield ->(column) { stream << column }
          [stream.finish].pack("m0")
        ensure
          stream&.close
        end
      end
    end
  end
end
