# frozen_string_literal: true

require "stringio"
require_relative "../profiler"
require_relative "files/profile_name"

module Profiler
  # A Rack app that lists the profiles which the middleware wrote, and opens each as the HTML page. It shows the
  # files of continuous mode over time, and opens any span of them.
  #
  #   mount Profiler::Browser.new(directory: "tmp/profiles", authorize: ->(env) { env["warden"].user&.admin? }),
  #         at: "/profiles"
  class Browser
    # These reopen it, which would set off its autoload again if they came first.
    require_relative "browser/folder"
    require_relative "browser/listing"
    require_relative "browser/merged"

    # These bring in the reporter, which an app that only mounts this need not load.
    { SpanChoice: "span_choice", Strip: "strip", WindowTotals: "window_totals" }.each do |name, file|
      autoload name, "#{__dir__}/browser/#{file}"
      private_constant name
    end

    # A request names a profile by its id, which is looked up in the folder's listing and never becomes a path.
    PROFILE_PATH = %r{\A/(\h{16})(\.pb\.gz)?\z}
    HTML_TYPE = "text/html; charset=utf-8"
    private_constant :PROFILE_PATH, :HTML_TYPE

    # `authorize` is called with the Rack env of every request. Without it, every request is refused.
    # `source: true` adds source lines to the pages, and so shows files from outside `directory`.
    def initialize(directory: "tmp/profiles", authorize: nil, source: false)
      unless authorize.nil? || authorize.respond_to?(:call)
        raise ArgumentError, "authorize must respond to call, as ->(env) { ... } does, not #{authorize.inspect}"
      end

      @folder = Folder.new(directory)
      @authorize = authorize
      @source = source
      freeze
    end

    def call(env)
      env["profiler.discard"] = true # Or its own profiles would push out those that it is there to show.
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
      return one(ProfileId.new(id), download, Listing.root(env)) if id

      case path
      when "", "/" then home(env)
      when "/continuous" then strip(env) || text(404, "The folder has no continuous profiles")
      when "/span", "/span.pb.gz" then span(env, download: path.end_with?(".gz"))
      when "/merged", "/merged.pb.gz" then merged(Listing.new(@folder, env), download: path.end_with?(".gz"))
      else text(404, "Not found")
      end
    rescue Error, SystemCallError => e
      text(500, "Cannot read the profiles: #{@folder.reason(e)}")
    end

    def home(env)
      (strip(env) unless @folder.requests?) ||
        respond(200, HTML_TYPE, Listing.new(@folder, env).to_html, policy(Listing::POLICY))
    end

    def strip(env)
      names = @folder.window_names
      return if names.empty?

      strip = Strip.new(@folder, names, env)
      respond(strip.refusal ? 400 : 200, HTML_TYPE, strip.to_html, policy(Strip::POLICY))
    end

    # The strip shows these in a frame.
    def span(env, download:)
      choice = SpanChoice.new(@folder, Listing.query(env))
      return attachment(choice.profile.to_pprof, "span.pb.gz") if download

      title = choice.span.text
      return html("'self'") { |io| Formats::HTML.write_pair(choice.pair, io, title:) } if choice.compared?

      links = { "pprof" => "#{Listing.root(env)}/span.pb.gz?#{URI.encode_www_form(at: SpanChoice.range(choice.span))}" }
      html("'self'") { |io| Formats::HTML.write(choice.profile, io, title:, source: @source, links:) }
    rescue TypedTime::Refusal, SpanReader::Empty => e
      text(e.is_a?(Error) ? 404 : 400, e.message)
    end

    def one(id, download, root)
      name = @folder.await(id)
      response = name && @folder.read(name) do |file|
        next attachment(file.read, name.to_s) if download

        profile = Profiler.load(file)
        page(profile, title(name, profile), list: "#{root}/", pprof: "#{root}/#{id}.pb.gz")
      end
      response || text(404, @folder.why_missing(id))
    end

    # A long endpoint is whole only in the profile's labels.
    def title(name, profile)
      endpoints = Tables.of(profile).labels.map { |labels| labels["endpoint"].to_s }.uniq
      whole = endpoints.find { |endpoint| ProfileName.shorten(endpoint) == name.endpoint }
      "#{Listing.endpoint(whole || name.endpoint)}, #{Listing.duration(name.duration)}"
    end

    def merged(listing, download:)
      merged = Merged.new(@folder, listing)
      profile = merged.profile or return text(404, "No profiles to merge")
      return attachment(profile.to_pprof, "merged.pb.gz") if download

      page(profile, merged.title, list: listing.url, pprof: listing.url("merged.pb.gz"))
    end

    def attachment(bytes, name)
      respond(200, "application/gzip", bytes, "content-disposition" => %(attachment; filename="#{name}"))
    end

    def page(profile, title, list:, pprof:)
      links = { "← Profiles" => list, "pprof" => pprof }
      html("'none'") { |io| Formats::HTML.write(profile, io, title:, source: @source, links:) }
    end

    def html(framers)
      yield io = StringIO.new(+"")
      respond(200, HTML_TYPE, io.string, policy(Formats::HTML.policy, framers))
    end

    # Rails adds the app's own policy, which would stop the page's script, only to a response that has none.
    def policy(rules, framers = "'none'") = { "content-security-policy" => "#{rules}; frame-ancestors #{framers}" }

    def text(status, message, headers = {}) = respond(status, "text/plain; charset=utf-8", "#{message}\n", headers)

    def respond(status, type, body, headers)
      [status, { "content-type" => type, "content-length" => body.bytesize.to_s, "cache-control" => "no-store",
                 "x-content-type-options" => "nosniff", **headers }, [body]]
    end
  end
end
