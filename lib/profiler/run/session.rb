# frozen_string_literal: true

require_relative "../files/output"
require_relative "../files/temp_path"
require_relative "../options/option_text"
require_relative "markers"

module Profiler
  # One profile of a tree of processes. Each leaves its part in a private folder, and the process that owns the
  # session joins them when it ends. The variables hand the session down.
  class Session
    OWNER = "PROFILER_SESSION_OWNER"
    PARTS = "PROFILER_SESSION_PARTS"
    OUT = "PROFILER_SESSION_OUT"

    # Signals are for the program. They must not cut short the writing of its profile.
    SHIELDED = %w[INT TERM HUP].freeze

    class << self
      # Begins one that this process owns. Raises Error if `out` cannot be written.
      def create(out)
        out = Output.prepare(out, "profile")
        folder = TempPath.choose(File.dirname(out)) or raise Error, "there is no temporary folder to write to"
        Dir.mkdir(folder, 0o700)
        new(Process.pid, folder, out)
      end

      def inherited_from(env)
        owner, folder, out = env.values_at(OWNER, PARTS, OUT)
        new(owner.to_i, folder, out) if owner && folder && out
      end

      # The gem's folders. The extension may be in one of its own.
      def load_path
        extension = $LOAD_PATH.resolve_feature_path("profiler/profiler")&.last
        [(File.dirname(extension, 2) if extension), File.expand_path("../..", __dir__.to_s)].compact.uniq
      end

      # A RUBYLIB with which a child finds the gem, even under a Gemfile that lacks it.
      def rubylib = (ENV.fetch("RUBYLIB", "").split(File::PATH_SEPARATOR) | load_path).join(File::PATH_SEPARATOR)

      def shield
        previous = SHIELDED.to_h { |signal| [signal, Signal.trap(signal) { nil }] }
        yield
      ensure
        previous&.each { |signal, handler| Signal.trap(signal, handler) }
      end
    end

    # `missing` is known once it is closed: a sentence for each kind of part that the profile lacks.
    attr_reader :out, :markers, :missing

    def initialize(owner, folder, out)
      @owner = owner
      @folder = folder
      @out = out
      @markers = Markers.new(folder)
      @missing = []
      @failed = false
    end

    def owner? = @owner == Process.pid
    def failed? = @failed
    def take_over = @owner = Process.pid
    def variables = { OWNER => @owner.to_s, PARTS => @folder, OUT => out }

    # The variables under which a command records its part, with these recording options.
    def environment(options)
      rubyopt = ["-rprofiler/autostart", ENV.fetch("RUBYOPT", nil)].compact.join(" ")
      { **OptionText.variables(options), **variables,
        "PROFILER_OUT" => nil, "RUBYLIB" => Session.rubylib, "RUBYOPT" => rubyopt }
    end

    # Hands in a part. If the owner has gone, it gets a file of its own beside `out`, whose path is returned.
    def add(profile)
      profile.export(File.join(@folder, "#{Process.pid}-#{Random.urandom(4).unpack1("H*")}.pb.gz"))
      nil
    rescue Errno::ENOENT
      stem, dot, extension = File.basename(out).partition(".")
      path = File.join(File.dirname(out), "#{stem}-#{Process.pid}#{dot}#{extension}")
      profile = Profiler.load(path).merge(profile) if @own_file == path
      profile.export(@own_file = path)
    end

    # Writes `out` from the parts so far and `own`, and takes no more. Returns the Profile, or nil if there was no
    # part. If that fails, the parts stay.
    def close(own = nil)
      File.rename(@folder, closed) if File.directory?(@folder)
      find_missing
      profile = join(own)&.then { |joined| with_warnings(joined) }
      @failed ||= profile.nil? && missing.any?
      profile&.export(out)
      profile
    rescue Error, SystemCallError => e
      own&.export(File.join(closed, "#{Process.pid}.pb.gz"))
      raise Error, "#{e.message}; what was recorded is in #{closed}"
    end

    # Closes before an exec, after which there may be no Ruby to clean up. The parts stay only if `out` cannot stand
    # in for them.
    def suspend
      remove if close && readable?
    end

    # Takes parts again, after `suspend`.
    def resume
      return if File.owned?(@folder)
      return File.rename(closed, @folder) if File.directory?(closed)

      Dir.mkdir(@folder, 0o700)
      IO.copy_stream(out, File.join(@folder, "earlier.pb.gz")) if readable?
    end

    def remove
      Dir.each_child(closed) { |name| File.delete(File.join(closed, name)) }
      Dir.rmdir(closed)
    rescue Errno::ENOENT
      nil # Something has cleaned the temporary folder.
    end

    private

    def closed = "#{@folder}.done"
    def readable? = FileFormat.choose(nil, out) == :pprof && !Destination.special?(out) && File.file?(out)

    def find_missing
      markers = Markers.new(closed)
      deleted = !File.directory?(closed)
      @failed = deleted || markers.failure?
      @missing = deleted ? ["something deleted #{@folder}, with the parts that were in it"] : markers.missing
    end

    def with_warnings(profile)
      return profile if missing.empty?

      Profile.new(Tables.of(profile), Stats.merge([profile.stats, { warning: missing.join("; ") }]))
    end

    def join(own)
      files = Dir.glob("*.pb.gz", base: closed).map { |name| File.join(closed, name) }
      return own if files.empty?

      parts = Merge.files(files) { |file| Profiler.load(file) }
      own ? own.merge(parts) : parts
    end
  end
  private_constant :Session
end
