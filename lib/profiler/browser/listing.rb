# frozen_string_literal: true

require "erb"
require "uri"
require_relative "../runtime/utf8"

module Profiler
  class Browser
    # The list of profiles, as one request asks for it: of one endpoint or all, newest or slowest first.
    class Listing
      PAGE_SIZE = 200
      MOST_MERGED = 100
      POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
      TEMPLATE = ERB.new(File.read("#{__dir__}/listing.html.erb", encoding: "UTF-8"), trim_mode: "-")
      STYLE = %w[../page/base.css listing.css].map { File.read("#{__dir__}/#{_1}", encoding: "UTF-8") }.join.freeze

      class << self
        def endpoint(text) = text.empty? ? "(no endpoint)" : text
        def duration(seconds) = seconds < 10 ? "#{(seconds * 1000).round} ms" : "#{seconds.round(1)} s"

        # The path that the app is mounted at. One that began with two slashes would name another host.
        def root(env) = UTF8.scrub(env["SCRIPT_NAME"].to_s).squeeze("/").chomp("/")
        def query(env) = URI.decode_www_form(env["QUERY_STRING"].to_s.b.delete("^ -~")).to_h
      end

      attr_reader :endpoint

      def initialize(folder, env)
        query = Listing.query(env)
        @folder = folder
        @root = Listing.root(env)
        @endpoint = query["endpoint"]&.then { |text| ProfileName.shorten(text) }
        @sort = ("slowest" if query["sort"] == "slowest")
        @all = folder.names
        @names = @all.select { |name| @endpoint.nil? || name.endpoint == @endpoint }
        @names = @names.sort_by.with_index { |name, index| [-name.duration, index] } if @sort
        @page = query["page"].to_i.clamp(1, pages)
      end

      def size = @names.size
      def order = @sort || "newest"
      def merged_names = @names.first(MOST_MERGED)

      # A path of this app, with this list's choices and any changes to them.
      def url(path = "", **changes)
        query = URI.encode_www_form({ endpoint: endpoint, sort: @sort }.merge(changes).compact)
        "#{@root}/#{path}#{"?" unless query.empty?}#{query}"
      end

      def to_html = TEMPLATE.result(binding)

      private

      # Each endpoint with its durations in order, the one with the most time first.
      def endpoints
        @endpoints ||= @all.group_by(&:endpoint).transform_values { |names| names.map(&:duration).sort }
                           .sort_by { |name, durations| [-durations.sum, name] }
      end

      def median(sorted) = (sorted.fetch((sorted.size - 1) / 2) + sorted.fetch(sorted.size / 2)) / 2
      def share(part, whole) = whole.positive? ? (100 * part / whole).round : 0
      def pages = [(size + PAGE_SIZE - 1) / PAGE_SIZE, 1].max
      def shown = @names.drop((@page - 1) * PAGE_SIZE).first(PAGE_SIZE)
      def h(text) = ERB::Util.html_escape(text)
      def href(path = "", **changes) = h(url(path, **changes))
      def profile_href(name, extension = "") = h("#{@root}/#{name.id}#{extension}")
    end
    private_constant :Listing
  end
end
