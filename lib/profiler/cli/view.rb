# frozen_string_literal: true

require "tmpdir"
require_relative "desktop"
require_relative "overwriting"
require_relative "time_flags"
require_relative "../runtime/utf8"

module Profiler
  module CLI
    # `profiler view`: writes the HTML page and opens it.
    class View < Command
      include TimeFlags

      ABOUT = <<~TEXT
        view [options] FILE...

        Writes a profile as one HTML page, prints its path and opens it in a browser: the one
        that BROWSER names, or else the desktop's. Several files, or a folder, are merged.

        In a terminal, a continuous folder is served instead, until Ctrl-C: a strip of its activity
        over time, to drag across for any span's flame graph. --out, --no-open, --base or a span
        writes a page as for any folder.
      TEXT

      DEFAULTS = { open: true, source: true, port: 0 }.freeze

      def run(arguments)
        settings = DEFAULTS.dup
        paths = parse(arguments, ABOUT) { |parser| define_options(parser, settings) }
        settings[:serve] || (out.tty? && browsing?(paths, settings)) ? serve(paths, settings) : page(paths, settings)
        0
      end

      private

      def define_options(parser, settings)
        parser.on("-o", "--out FILE", "Write the page here, not in a temporary folder") { |path| settings[:out] = path }
        parser.on("--base FILE", "Show what changed since this profile") { |path| settings[:base] = path }
        parser.on("--no-source", "Leave source lines out of the page") { settings[:source] = false }
        parser.on("--no-open", "Only write the page") { settings[:open] = false }
        parser.on("--serve", "Serve a continuous folder, in a terminal or not") { settings[:serve] = true }
        parser.on("--port PORT", /\A\d+\z/, "The same, on this port of 127.0.0.1") do |port|
          settings.update(serve: true, port: port.to_i)
        end
        time_options(parser)
        against_option(parser)
      end

      def continuous?(paths)
        paths.one? && File.directory?(paths.fetch(0)) && Loader.listed(paths.fetch(0)).any? { WindowName.match?(_1) }
      end

      # Whether nothing asks for a file.
      def browsing?(paths, settings)
        settings[:open] && !settings[:out] && !settings[:base] && times.empty? && continuous?(paths)
      end

      def page(paths, settings)
        check_target(settings[:out], [*paths, *settings[:base]]) if settings[:out]
        base = settings[:base]&.then { |path| [path] }
        page = base || times[:against] ? write_diff(base, paths, settings) : write_one(paths, settings)
        out.puts Terminal.safe(page)
        out.flush
        err.puts "profiler: --serve shows this folder over time" if browsing?(paths, settings)
        return if !settings[:open] || Desktop.open(page, err)

        err.puts "profiler: there is no desktop here; copy the page to one and open it"
      end

      def serve(paths, settings)
        check_serving(paths, settings)
        require_relative "local_server"
        require "uri"
        server = LocalServer.new(settings[:port], directory: paths.fetch(0), source: settings[:source])
        url = "#{server.url}continuous#{"?#{URI.encode_www_form(times)}" if times.any?}"
        out.puts url
        out.flush
        err.puts "Serving #{Terminal.safe(name(paths))} until Ctrl-C"
        Dir.mktmpdir("profiler-") do |folder|
          Thread.new { open_served(url, server.port, folder) } if settings[:open]
          server.run
        end
      rescue Interrupt
        nil
      end

      def check_serving(paths, settings)
        raise UsageError, "--serve writes no page, so it takes no --out or --base" if settings[:out] || settings[:base]
        raise UsageError, "--port takes up to 65535, not #{settings[:port]}" if settings[:port] > 65_535
        raise UsageError, "--serve takes one folder of continuous profiles" unless continuous?(paths)

        time_filter
      end

      # Other users can see a command's arguments, so the browser gets the secret address from a private file.
      def open_served(url, port, folder)
        page = File.join(folder, "open.html")
        File.write(page, %(<!doctype html><meta http-equiv="refresh" content=#{"0;url=#{url}".encode(xml: :attr)}>))
        return if Desktop.open(page, err)

        err.puts "profiler: there is no desktop here; from one, run `ssh -L #{port}:#{LocalServer::HOST}:#{port} HOST`"
      end

      def check_target(target, inputs)
        Overwriting.refuse(target, :html, inputs)
        Overwriting.refuse_pprof_name(target)
      end

      def name(paths)
        return "#{paths.size} profiles" unless paths.one?

        paths == ["-"] ? "Profile" : UTF8.scrub(File.basename(paths.fetch(0)))
      end

      def write_one(paths, settings)
        profile = read_span(paths, echo: true)
        write(settings[:out]) { |io| Formats::HTML.write(profile, io, title: name(paths), source: settings[:source]) }
      end

      def write_diff(base, paths, settings)
        before, after, scale = read_sides(base, paths)
        { "Before" => before, "After" => after }.each { |side, profile| echo_span(profile, side) } if times.any?
        pair = Reporter::Diff.of(before, after, scale:).pair
        title = [base, paths].compact.map { |side| name(side) }.join(" → ")
        write(settings[:out]) { |io| Formats::HTML.write_pair(pair, io, title:) }
      end

      # The temporary folder is the user's alone, and stays, since the browser reads it after this process has ended.
      def write(target, &writer)
        path = File.expand_path(target || File.join(Dir.mktmpdir("profiler-"), "profile.html"))
        Progress.show(err, "Writing") { Destination.open(path, &writer) }
        path
      end
    end
  end
end
