# frozen_string_literal: true

require "rake"
require "rake/tasklib"
require_relative "../profiler" unless defined?(Profiler::VERSION)
require_relative "files/output"
require_relative "files/profile_name"
require_relative "runtime/terminal"

module Profiler
  # Defines the tasks NAME:run, NAME:dump and NAME:merge. Each prints the path that it wrote.
  #
  #   Profiler::RakeTask.new(:perf) do |task|
  #     task.options = { mode: :cpu, allocations: true }
  #     task.out = "tmp/perf.html"
  #   end
  #
  # PROFILER_OUT and the other PROFILER_* variables override what the block sets.
  class RakeTask < Rake::TaskLib
    # The namespace.
    attr_reader :name

    # Recording options for run and dump.
    attr_accessor :options

    # The file to write. By default each run makes a new name in the current folder.
    attr_accessor :out

    # What dump and merge use when they are given no such argument.
    attr_accessor :seconds, :directory

    def initialize(name = :profiler)
      super()
      @name = name
      @options = {}
      @out = @seconds = nil
      @directory = "tmp/profiles"
      replace = block_given?
      yield self if block_given?
      Options.resolve(options)
      namespace(name) do
        define(:run, %i[task], "Profile another task; further arguments go to it", replace:)
        define(:dump, %i[pid seconds], "Profile a live process that listens, and its workers", replace:)
        define(:merge, %i[directory endpoint], "Join the profiles of requests and jobs", replace:)
      end
    end

    private

    # Rake would add a second definition to the first, and run both. So one that is configured replaces it.
    def define(verb, parameters, description, replace:)
      existing = Rake.application.lookup(Rake.application.current_scope.path_with_task_name(verb), Rake::Scope.make)
      return if existing && !replace

      existing&.clear
      desc description
      task(verb, parameters) { |_task, arguments| send(verb, arguments) }
    end

    def run(arguments)
      task_name = checked { arguments[:task] or raise ArgumentError, "name the task, as in #{name}:run[test]" }
      target = Rake::Task[task_name]
      path = checked { output("profile") }
      pid = Process.pid
      recording = nil #: Recording?
      begin
        Thread.handle_interrupt(UNINTERRUPTED) do
          recording = checked { Recording.start(events: true, **recording_options) }
        end
        target.invoke(*arguments.extras)
      ensure
        Thread.handle_interrupt(UNINTERRUPTED) do
          recording&.stop&.then { |profile| write(profile, path) } if pid == Process.pid
        end
      end
    end

    def dump(arguments)
      require_relative "listen/client"
      checked do
        pid = arguments[:pid] or raise ArgumentError, "name the process, as in #{name}:dump[1234,10]"
        duration = arguments[:seconds] || seconds || Client::DEFAULT_SECONDS
        request = Client.new(pid, duration, recording_options) { |line| say(line) }
        path = output("dump")
        write(request.call, path)
      end
    end

    def merge(arguments)
      checked do
        given = arguments[:directory].to_s
        folder = File.path(given.empty? ? directory : given)
        endpoint = [arguments[:endpoint], *arguments.extras].compact.join(",")
        path = output("merged")
        write(join(sources(folder, endpoint) - [path]) || raise(Error, nothing_in(folder, endpoint)), path)
      end
    end

    # An earlier merge's file would count everything twice.
    def sources(folder, endpoint)
      names = Dir.children(folder).sort.select { |file| file.b.match?(/\A(?!merged-|\.).*\.pb\.gz\z/m) }
      unless endpoint.empty?
        wanted = ProfileName.escape(endpoint.dup.force_encoding(Encoding::UTF_8))
        names.select! { |file| ProfileName.parse(file)&.then { |name| ProfileName.escape(name.endpoint) } == wanted }
      end
      names.map { |file| File.absolute_path(file, File.absolute_path(folder)) }
    end

    # Nil if none of the files could be read.
    def join(files)
      return if files.empty?

      found = false
      merged = Merge.files(files) { |file| read(file)&.tap { found = true } || Profile.new(Tables.create, {}) }
      merged if found
    end

    def read(file)
      Profiler.load(file)
    rescue Errno::ENOENT
      nil # The server has deleted it since the listing.
    rescue FormatError => e
      say("skipped: #{e.message}")
      nil
    end

    def nothing_in(folder, endpoint)
      return "there are no profiles in #{folder}" if endpoint.empty?

      known = ProfileName.list(folder).map { |file| file.endpoint.inspect }.uniq.sort
      hint = "; it has #{known.first(20).join(", ")}" if known.any?
      "there are no profiles of #{endpoint.inspect} in #{folder}#{hint}"
    end

    def recording_options = Options.for_output(options.merge(Options.from_env), chosen_out).except(:out)
    def output(prefix) = Output.prepare(chosen_out, prefix)
    def chosen_out = Options.from_env[:out] || out || options[:out]

    def write(profile, path)
      profile.export(path)
      puts path
    end

    def say(line) = $stderr.write("profiler: #{Terminal.safe(line)}\n")

    # A mistake in the arguments needs no backtrace.
    def checked
      yield
    rescue ArgumentError, Error, SystemCallError => e
      abort "profiler: #{Terminal.message(e)}"
    end
  end
end
