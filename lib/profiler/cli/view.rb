# frozen_string_literal: true

require "shellwords"
require "tmpdir"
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
      TEXT

      DEFAULTS = { open: true, source: true }.freeze

      # Seconds to wait for the browser's command to fail. One that runs for longer is the browser itself.
      PATIENCE = 2

      def run(arguments)
        settings = DEFAULTS.dup
        paths = parse(arguments, ABOUT) { |parser| define_options(parser, settings) }
        check_target(settings[:out], [*paths, *settings[:base]]) if settings[:out]
        base = settings[:base]&.then { |path| [path] }
        page = base || times[:against] ? write_diff(base, paths, settings) : write_one(paths, settings)
        out.puts Terminal.safe(page)
        out.flush
        show(page) if settings[:open]
        0
      end

      private

      def define_options(parser, settings)
        parser.on("-o", "--out FILE", "Write the page here, not in a temporary folder") { |path| settings[:out] = path }
        parser.on("--base FILE", "Show what changed since this profile") { |path| settings[:base] = path }
        parser.on("--no-source", "Leave source lines out of the page") { settings[:source] = false }
        parser.on("--no-open", "Only write the page") { settings[:open] = false }
        time_options(parser)
        against_option(parser)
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

      def show(page)
        program, *words = browser_command(page)
        return err.puts("profiler: there is no desktop here; copy the page to one and open it") unless program

        quiet = { in: File::NULL, out: File::NULL, err: File::NULL }
        # The pair keeps a shell out of it. RBS does not know that form.
        pid = Process.spawn([program, program], *words, **quiet, pgroup: true) # steep:ignore NoMethod
        status = Process.detach(pid).join(PATIENCE)&.value
        raise Error, "#{program} failed" if status && !status.success?
      rescue Error, SystemCallError, ArgumentError => e
        err.puts "profiler: cannot open a browser (#{Terminal.safe(e.message)}); open the page yourself, or set BROWSER"
      end

      # By convention BROWSER is a list of commands split by colons, in which %s stands for the page.
      def browser_command(page)
        words = Shellwords.split(ENV.fetch("BROWSER", "")[/[^:]*/].to_s)
        words = desktop_command if words.empty?
        return words if words.empty?

        words.any?(/%s/) ? words.map { |word| word.sub("%s") { page } } : [*words, page]
      end

      def desktop_command
        return ["open"] if RUBY_PLATFORM.include?("darwin")

        %w[DISPLAY WAYLAND_DISPLAY WSL_DISTRO_NAME].any? { |name| !ENV.fetch(name, "").empty? } ? ["xdg-open"] : []
      end
    end
  end
end
