# frozen_string_literal: true

require "stringio"
require "uri"
require_relative "."
require_relative "files/profile_name"

module Profiler
  # A Rack app that lists the profiles which the middleware wrote, and opens each as the HTML page.
  #
  #   mount Profiler::Browser.new(directory: "tmp/profiles", authorize: ->(env) { env["warden"].user&.admin? }),
  #         at: "/profiles"
  class Browser
    # These reopen it, which would set off its autoload again if they came first.
    require_relative "browser/listing"

    # A request names a profile by its id, which is looked up in the folder's listing and never becomes a path.
    PROFILE_PATH = %r{\A/(\h{16})(\.pb\.gz)?\z}
    MOST_MERGED = 100
    HTML_TYPE = "text/html; charset=utf-8"
    private_constant :PROFILE_PATH, :MOST_MERGED, :HTML_TYPE

    # `authorize` is called with the Rack env of every request. Without it, every request is refused.
    # `source: true` adds source lines to the pages, and so shows files from outside `directory`.
    def initialize(directory: "tmp/profiles", authorize: nil, source: false)
      unless authorize.nil? || authorize.respond_to?(:call)
        raise ArgumentError, "authorize must respond to call, as ->(env) { ... } does, not #{authorize.inspect}"
      end

      @directory = File.expand_path(directory)
      @authorize = authorize
      @source = source
      freeze
    end

    def call(env)
      status, headers, body = refusal(env) || route(env)
      [status, headers, env["REQUEST_METHOD"] == "HEAD" ? [] : body]
    end

    private

    def refusal(env)
      authorize = @authorize
      return text(403, "Profiler::Browser serves nothing until it is given authorize:") unless authorize
      return text(403, "Forbidden") unless authorize.call(env)

      text(405, "Method not allowed", "allow" => "GET, HEAD") unless %w[GET HEAD].include?(env["REQUEST_METHOD"])
    end

    def route(env)
      path = env["PATH_INFO"].to_s.b
      id, download = PROFILE_PATH.match(path)&.captures
      return one(id, download) if id
      return text(404, "Not found") unless ["", "/", "/merged"].include?(path)

      listing = Listing.new(names, query(env), env["SCRIPT_NAME"].to_s, MOST_MERGED)
      path == "/merged" ? merged(listing) : respond(200, HTML_TYPE, listing.to_html, policy(Listing::POLICY))
    rescue Error, SystemCallError => e
      text(500, "Cannot read the profiles: #{e.message}")
    end

    def query(env) = URI.decode_www_form(env["QUERY_STRING"].to_s.b.delete("^ -~")).to_h

    def names = ProfileName.list(@directory).select { |name| plain_file?(File.join(@directory, name.to_s)) }

    def plain_file?(path) = !File.symlink?(path) && File.file?(path)

    # Nil if the file has been deleted since it was listed, or replaced by a link or a pipe.
    def read(name)
      File.open(File.join(@directory, name.to_s), File::RDONLY | File::NOFOLLOW | File::NONBLOCK) do |file|
        yield file.binmode if file.stat.file?
      end
    rescue Errno::ENOENT, Errno::ELOOP
      nil
    end

    def one(id, download)
      name = ProfileName.list(@directory).find { |candidate| candidate.id == id }
      response = name && read(name) do |file|
        next page(Profiler.load(file), Listing.title(name)) unless download

        respond(200, "application/gzip", file.read, "content-disposition" => %(attachment; filename="#{name}"))
      end
      response || text(404, "No such profile. It may not be written yet, or deleted to make room for newer ones.")
    end

    def merged(listing)
      profiles = listing.merged_names.filter_map { |name| read(name) { |file| Profiler.load(file) } }
      return text(404, "No profiles to merge") if profiles.empty?

      page(profiles.fetch(0).merge(*profiles.drop(1)),
           "#{listing.endpoint || "All endpoints"}, #{profiles.size} merged")
    end

    def page(profile, title)
      io = StringIO.new(+"")
      Formats::HTML.write(profile, io, title: title, source: @source)
      respond(200, HTML_TYPE, io.string, policy(Formats::HTML.policy))
    end

    # Rails adds the app's own policy, which would stop the page's script, only to a response that has none.
    def policy(rules) = { "content-security-policy" => "#{rules}; frame-ancestors 'none'" }

    def text(status, message, headers = {}) = respond(status, "text/plain; charset=utf-8", "#{message}\n", headers)

    def respond(status, type, body, headers)
      [status, { "content-type" => type, "content-length" => body.bytesize.to_s, "cache-control" => "no-store",
                 "x-content-type-options" => "nosniff", **headers }, [body]]
    end
  end
end
