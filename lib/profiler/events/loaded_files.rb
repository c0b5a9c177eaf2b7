# frozen_string_literal: true

require "rbconfig"
require_relative "../runtime/utf8"

module Profiler
  module EventSources
    # Names a loaded file in the same way on any machine: by its path within its gem, Ruby's library or the app.
    class LoadedFiles
      IN_GEM = %r{\A.*/gems/([^/]+?)-(?:\h{12}|\d+(?:\.\w+)+(?:-[^/]+)?)/(lib/)?}m
      LIBRARIES = RbConfig::CONFIG.values_at("archdir", "rubylibdir", "vendorarchdir", "vendorlibdir", "sitearchdir",
                                             "sitelibdir").compact.freeze

      # A test may mock File, or put a fake in its place.
      REAL_PATH = File.method(:realpath)

      def initialize
        @roots = [*LIBRARIES, real_path(".")].map { |folder| "#{folder}/" }
      end

      # Its name, and the path that its frames have. An extension's frame must not look like a C method's.
      def describe(file)
        return unless file.is_a?(String) || file.respond_to?(:to_path)

        path = real_path(file)
        [name(path), path.sub(/\.(?:so|bundle)\z/, "")]
      end

      private

      def real_path(file)
        UTF8.scrub(REAL_PATH.call(file))
      rescue SystemCallError
        UTF8.scrub(file.to_s)
      end

      def name(path)
        gem = IN_GEM.match(path)
        return gem[2] ? gem.post_match : "#{gem[1]}/#{gem.post_match}" if gem

        path.delete_prefix(@roots.find { |root| path.start_with?(root) } || "")
      end
    end
  end
end
