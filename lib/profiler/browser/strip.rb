# frozen_string_literal: true

require "erb"
require "json"
require "uri"
require_relative "../formats/html"
require_relative "../formats/span_pair"
require_relative "activity"
require_relative "time_axis"

module Profiler
  class Browser
    # The page of a continuous folder: its activity over time, above the page of the span that is chosen.
    class Strip
      TEMPLATE = ERB.new(File.read("#{__dir__}/strip.html.erb", encoding: "UTF-8"), trim_mode: "-")
      STYLE = %w[base.css strip.css].map { |name| Formats::HTML::Assets.read(name) }.join.freeze
      SCRIPT = Formats::HTML::Assets.bundle("strip.js").freeze
      POLICY = "#{Formats::HTML::Assets.policy(SCRIPT)}; frame-src 'self'; form-action 'self'".freeze

      # Each lane's title, what it measures, and the least that its full height stands for, so that noise stays low.
      LANES = {
        "running" => ["CPU", "of one core, over all processes", 0.1],
        "gvl_wait" => ["GVL waiting", "of one thread's time, over all threads", 0.5],
        "gc" => ["GC", "of one core, over all processes", 0.25],
        "blocked" => ["Blocked", "of one thread's time, over all requests and jobs", 0.5],
        Activity::RSS => ["RSS", "of the largest process", 1]
      }.freeze
      LAST = { "15 min" => 15, "1 h" => 60, "6 h" => 360 }.freeze

      # Seconds of reading for a new strip, and for one that is drawn again with a span chosen.
      FIRST_READING = 1.5
      LATER_READING = 0.2

      # Why what was typed is no span, if so.
      attr_reader :refusal

      # `names` is not empty.
      def initialize(folder, names, env)
        @folder = folder
        @root = Listing.root(env)
        @query = Listing.query(env).reject { |_key, text| text.strip.empty? }
        @windows = Windows.new(names)
        @covered = covered
        @shown = typed { zoomed } || @covered
        @axis = TimeAxis.new(@shown, @windows.usual.to_i * 9 / 10)
        @chosen = typed { SpanChoice.filter(@query)&.span { @shown } }
        seconds = @chosen ? LATER_READING : FIRST_READING
        @activity = Activity.new(@windows, @axis, folder.totals, covered: @covered, seconds:)
      end

      def to_html = TEMPLATE.result(binding)

      private

      def covered
        ends = @windows.names.values_at(0, -1).filter_map { |name| @folder.totals[name.to_s]&.span }
        (TimeSpan.around(ends) if ends.size == 2) || @windows.covered
      end

      def zoomed
        text = @query["show"] or return
        span = TimeFilter.at(text, "show").span { @covered }
        span & @covered if span.overlap?(@covered)
      end

      def typed
        yield
      rescue TypedTime::Refusal => e
        @refusal = e.message
        nil
      end

      def amount(key, value)
        return "" unless value
        return Reporter::Amounts.text(value.round, "bytes") if key == Activity::RSS

        "#{(value * 100.0).round(value < 0.0995 ? 1 : 0)}%"
      end

      def peak(key) = @activity.series(key).compact.max

      # An SVG path, one unit wide for each column and 100 high. What was recorded shows even where it is zero.
      def outline(key)
        top = [peak(key).to_f, LANES.fetch(key).last].max
        @activity.series(key).each_with_index.filter_map do |value, index|
          "M#{index} 100V#{(97 - (97 * value / top)).round(1)}h1V100" if value
        end.join
      end

      # What the script reads.
      def columns
        JSON.generate(edges: (0..@axis.size).map { |index| SpanChoice.words(@axis.edge(index)) },
                      values: LANES.keys.map { |key| @activity.series(key).map { |value| amount(key, value) } })
      end

      def notices
        share = @activity.share
        [refusal,
         ("This process was too busy to read every column. Reloading reads more." if @activity.unfinished?),
         ("Estimated from #{(share * 100).floor(1)}% of the files; zoom in for more." if share < 1),
         ("Files that cannot be read are left out: #{@activity.damaged}." if @activity.damaged.positive?)].compact
      end

      # Title => `show`.
      def ranges
        starts = LAST.transform_values { |minutes| @covered.to - (minutes * TimeSpan::MINUTE) }
        starts.select { |_title, from| from > @covered.from }.transform_values { "#{SpanChoice.words(_1)}.." }
      end

      # What the chosen span is compared with, where that is the span before it.
      def earlier = (@chosen&.before if @query["against"] == "before")

      def place(span) = "left: #{@axis.percent(span.from)}%; right: #{(100.0 - @axis.percent(span.to)).round(3)}%"
      def at = @chosen&.then { |span| SpanChoice.range(span) }
      def h(text) = ERB::Util.html_escape(text)

      def href(path, **changes)
        query = URI.encode_www_form({ at:, against: @query["against"] }.merge(changes).compact)
        h("#{@root}/#{path}#{"?" unless query.empty?}#{query}")
      end
    end
    private_constant :Strip
  end
end
