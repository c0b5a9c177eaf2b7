# frozen_string_literal: true

require "erb"
require "uri"
require_relative "../runtime/utf8"

module Profiler
  class Browser
    # The list of profiles, as one request asks for it: of one endpoint or all, newest or slowest first.
    class Listing
      PAGE_SIZE = 200
      POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
      TEMPLATE = ERB.new(File.read("#{__dir__}/listing.html.erb", encoding: "UTF-8"), trim_mode: "-")
      STYLE = File.read("#{__dir__}/../page/base.css", encoding: "UTF-8").freeze

      class << self
        def title(name) = "#{endpoint(name.endpoint)}, #{duration(name)}"
        def endpoint(text) = text.empty? ? "(no endpoint)" : text
        def duration(name) = name.duration < 10 ? "#{(name.duration * 1000).round} ms" : "#{name.duration.round(1)} s"
      end

      attr_reader :endpoint

      # `names` come newest first. `root` is the path that the app is mounted at.
      def initialize(names, query, root, most_merged)
        @root = UTF8.scrub(root).squeeze("/").chomp("/")
        @most_merged = most_merged
        @endpoint = query["endpoint"]
        @sort = ("slowest" if query["sort"] == "slowest")
        @names = names.select { |name| @endpoint.nil? || name.endpoint == @endpoint }
        @names = @names.sort_by.with_index { |name, index| [-name.duration, index] } if @sort
        @page = query["page"].to_i.clamp(1, pages)
      end

      def merged_names = @names.first(@most_merged)

      def to_html = TEMPLATE.result(binding)

      private

      def pages = [(@names.size + PAGE_SIZE - 1) / PAGE_SIZE, 1].max
      def shown = @names.drop((@page - 1) * PAGE_SIZE).first(PAGE_SIZE)
      def h(text) = ERB::Util.html_escape(text)

      def href(path = "", **changes)
        query = URI.encode_www_form({ endpoint: endpoint, sort: @sort }.merge(changes).compact)
        h("#{@root}/#{path}#{"?" unless query.empty?}#{query}")
      end

      def profile_href(name, extension = "") = h("#{@root}/#{name.id}#{extension}")
    end
    private_constant :Listing
  end
end
