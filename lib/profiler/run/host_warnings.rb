# frozen_string_literal: true

require_relative "../runtime/log"

module Profiler
  # Says, as a recorded program ends, why its failure or its profile may be puzzling.
  module HostWarnings
    NAMESPACE = Profiler
    FOLDER = File.dirname(__FILE__, 3)

    NOT_OURS = /for (?:module )?Profiler\b(?!::)|uninitialized constant Profiler::/
    NAME_CLASH = "this program seems to have a constant of its own named Profiler, which the profiler gem has taken " \
                 "before it. Rename that one, or move it into a namespace"
    SPRING = "this is a Spring client, and what an already running Spring server did for it is not in the profile. " \
             "Run the command without Spring"

    class << self
      # `error` is what the program is ending with.
      def call(error)
        log = Log.new
        log.guard("check the program") do
          log.once(:name, NAME_CLASH) if replaced? || reopened? || tripped?(error)
          log.once(:spring, SPRING) if $LOADED_FEATURES.any? { |path| path.end_with?("/spring/client/run.rb") }
        end
      end

      private

      def replaced? = !NAMESPACE.equal?(Object.const_get(:Profiler))

      def reopened?
        files = NAMESPACE.singleton_methods(false).filter_map { |name| NAMESPACE.method(name).source_location&.first }
        NAMESPACE.instance_methods(false).any? || files.any? { |file| !file.start_with?(FOLDER) }
      end

      # An autoloader leaves a constant alone that exists, so the program calls its own methods on our module.
      def tripped?(error)
        [error, error&.cause].any? do |raised|
          case raised
          when TypeError then raised.message.start_with?("Profiler is not a ")
          when NameError then raised.message.match?(NOT_OURS)
          end
        end
      end
    end
  end
  private_constant :HostWarnings
end
