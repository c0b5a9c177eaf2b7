# frozen_string_literal: true

module Profiler
  # Whose code a frame is. It goes by the frame's own text alone, so a profile reads the same on any machine.
  class Origin
    # :other is the rest of the frames that the profiler makes up, such as (truncated).
    KINDS = %i[app gem stdlib c native kernel jit gc waiting other].freeze
    RUBY = %i[app gem stdlib].freeze

    JIT_MARK = / \[[yz]jit\]\z/
    CPU_WAIT = "(waiting for CPU)"
    MADE_UP = { "(garbage collection)" => :gc, "(marking)" => :gc, "(sweeping)" => :gc,
                "(waiting for GVL)" => :waiting, "(off CPU)" => :waiting, CPU_WAIT => :waiting }.freeze
    # No real path is longer, and GEM is slow on some that are.
    MAX_PATH = 4096
    # Pyroscope's agent cuts a path down to `gems/rack-3.1.8/lib/rack.rb`, and vernier to `gem:rack-3.1.8:lib/rack.rb`.
    GEM = %r{\A(?:(?:.*/bundler/)?gems/([^/]+)-\h{12}/ | (?:.*/)?gems/([^/]+?)-\d+(?:\.\w+)+(?:-[^/]+)?/ |
                  gem:([^:]+?)-\d)}mx
    # Installed with `path:`, this gem has no version in its path.
    OURS = %r{/lib/profiler(?:/|\.rb\z)}
    # Our methods in these have the names of those that they wrap.
    WRAPPERS = %r{/lib/profiler/(?:events/hooks|runtime/inheritance)\.rb\z}
    STDLIB = %r{\A(?:rubylib:|/usr/share/ruby/)|/lib(?:64)?/(?:[\w-]+/)?ruby/(?:\d+\.\d+|site_ruby/|vendor_ruby/)}
    # Pyroscope's agent leaves only `net/http.rb` of a path in the standard library, so it is known by its name.
    BARE_STDLIB = %r{\A(base64|bundler|cgi|csv|date|digest|erb|fileutils|forwardable|ipaddr|json|logger|monitor|net|
                     open3|openssl|pathname|pp|prettyprint|psych|random|resolv|securerandom|set|singleton|socket|
                     tempfile|time|timeout|uri|weakref|yaml)(?:/[\w/]+)?\.rb\z}x

    # The file of a C method: as Ruby, rperf and pf2 name it, or for Datadog the binary that holds it.
    C_FILE = %r{\A<(?:cfunc|C method|unknown)>\z|(?:\.so(?:\.\d+)*|\.bundle|\.dylib|/bin/ruby[\d.]*)\z}
    # How rbspy, and so Pyroscope's agent, ends the name of one.
    C_NAME = " [c function]"
    # pf2 gives a native frame its source file, and no mapping.
    C_SOURCE = /\.(?:c|h|cc|cpp|inc)\z/
    # The frames that Datadog makes up.
    PLACEHOLDERS = { "Garbage Collection" => :gc, "In native code" => :other, "Truncated Frames" => :other }.freeze

    # `name` is the gem's or the library's, and nil for code that is in neither.
    attr_reader :kind, :name

    class << self
      # `library` is the file of the frame's mapping, if it has one.
      def of(name, file, library = nil)
        return new(:jit) if JIT_MARK.match?(name)
        return of_library(library) if library && !file.end_with?(".rb", "<cfunc>")

        kind = made_up(name) if file.empty?
        return new(kind) if kind

        of_name(name, file) || of_file(name, file)
      end

      private

      def made_up(name)
        name.start_with?("(") && name.end_with?(")") ? MADE_UP.fetch(name, :other) : PLACEHOLDERS[name]
      end

      def of_library(path) = path.start_with?("[kernel") ? new(:kernel) : new(:native, path.rpartition("/").last)

      def of_name(name, file)
        return new(:c) if name.end_with?(C_NAME)
        return new(:stdlib) if bare_stdlib?(name, file)

        new(:gem, "profiler") if (name.include?("Profiler") ? OURS : WRAPPERS).match?(file)
      end

      # A script of the user's can be called `time.rb` too. So the frame must be in a class named like the library, or
      # have the file in its name, as older agents write it.
      def bare_stdlib?(name, file)
        library = file[BARE_STDLIB, 1] or return false
        name.start_with?("#{file}:") || name[/\b[A-Z]\w*/].to_s.downcase.include?(library)
      end

      # The frame in which Ruby loads an extension is named after its file, and is no method.
      def of_file(name, file)
        return new(:stdlib) if file.start_with?("<internal:")
        return new(:app) if file.size > MAX_PATH

        gem = gem_of(file)
        return new(:c, gem) if name != file && C_FILE.match?(file)
        return new(:native, "(native)") if C_SOURCE.match?(file)
        return new(:gem, gem) if gem

        new(STDLIB.match?(file) ? :stdlib : :app)
      end

      def gem_of(file) = (GEM.match(file) { |match| match.captures.compact.first } if file.include?("gem"))
    end

    def initialize(kind, name = nil)
      @kind = kind
      @name = name
      freeze
    end

    def native? = %i[native kernel].include?(kind)
    def ruby? = RUBY.include?(kind)
  end
  private_constant :Origin
end
