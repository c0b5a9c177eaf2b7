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
    GEM = %r{\A.*/(?:bundler/gems/([^/]+)-\h{12}|gems/([^/]+?)-\d+(?:\.\w+)+(?:-[^/]+)?)/}m
    # Installed with `path:`, this gem has no version in its path.
    OURS = %r{/lib/profiler(?:/|\.rb\z)}
    STDLIB = %r{\A<internal:|/lib(?:64)?/(?:[\w-]+/)?ruby/(?:\d+\.\d+|site_ruby/|vendor_ruby/)|\A/usr/share/ruby/}

    # `name` is the gem's or the library's, and nil for the other kinds.
    attr_reader :kind, :name

    class << self
      # `library` is the file of the frame's mapping, if it has one.
      def of(name, file, library = nil)
        return new(:jit) if JIT_MARK.match?(name)
        return of_library(library) if library && !file.end_with?(".rb", "<cfunc>")
        return new(MADE_UP.fetch(name, :other)) if file.empty? && name.start_with?("(") && name.end_with?(")")

        name.include?("Profiler") && OURS.match?(file) ? new(:gem, "profiler") : of_file(file)
      end

      private

      def of_library(path) = path.start_with?("[kernel") ? new(:kernel) : new(:native, path.rpartition("/").last)

      def of_file(file)
        return new(:c) if file == "<cfunc>"
        return new(:stdlib) if file.start_with?("<internal:")

        gem = GEM.match(file) if file.size <= MAX_PATH && file.include?("/gems/")
        if gem
          new(:gem, gem[1] || gem[2])
        else
          new(STDLIB.match?(file) ? :stdlib : :app)
        end
      end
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
