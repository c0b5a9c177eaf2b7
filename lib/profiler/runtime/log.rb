# frozen_string_literal: true

require_relative "utf8"

module Profiler
  # Reports faults of ours to the host, each kind once, and never raises into it.
  class Log
    # What a host can live through. Signals, exits and most timeouts are the host's own, and pass.
    FAULTS = [StandardError, ScriptError, NoMemoryError].freeze

    # `logger` is anything with `warn`; without one, lines go to standard error.
    def initialize(logger = nil)
      @logger = logger
      @seen = {}
    end

    def logger? = @logger ? true : false

    # Logs the message unless one with this key was logged already. Keys must come from a small set.
    def once(key, message)
      return if @seen.key?(key)

      @seen[key] = true
      write("profiler: #{UTF8.scrub(message).gsub(/[[:cntrl:]]+/, " ")}")
    end

    # Logs text as it is, so it must hold nothing that a terminal would act on.
    def write(text)
      logger = @logger
      logger ? logger.warn(UTF8.scrub(text)) : $stderr.write("#{UTF8.scrub(text)}\n")
      nil
    rescue StandardError
      nil
    end

    # Returns the block's value, or nil after logging "could not <action>", once for each class of error.
    def guard(action)
      yield
    rescue *FAULTS => e
      once([action, e.class], "could not #{action}: #{e.message} (#{e.class})")
    end
  end
  private_constant :Log
end
