# frozen_string_literal: true

module Profiler
  # The name of a continuous recording's file, such as continuous-20260301T140310.000512Z-4242.pb.gz: when its window
  # ended, in UTC, and its process. Names sort by time, so a folder of many is searched with few of them parsed.
  module WindowName
    PATTERN = /\Acontinuous-\d{8}T\d{6}\.\d{6}Z-\d+\.pb\.gz\z/
    GLOB = "continuous-[0-9]*T[0-9]*.[0-9]*Z-[0-9]*.pb.gz"
    PREFIX = "continuous-"
    PID_AT = "continuous-20260301T140310.000512Z-".size

    class << self
      def of(time, pid) = "#{PREFIX}#{time.getutc.strftime("%Y%m%dT%H%M%S.%6NZ")}-#{pid}.pb.gz"
      def match?(name) = name.valid_encoding? && PATTERN.match?(name)
      def pid(name) = name.byteslice(PID_AT..).to_i

      # Nanoseconds since 1970, and 0 for no such date.
      def time(name)
        fields = name.unpack("a4a2a2xa2a2a2xa6", offset: PREFIX.size).map { |part| part.to_s.to_i }
        seconds = Time.utc(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]).to_i
        ((seconds * 1_000_000) + fields[6]) * 1000
      rescue ArgumentError
        0
      end

      # The place in `sorted` of the first whose time is after `nanos`.
      def index_after(sorted, nanos) = sorted.bsearch_index { |name| time(name) > nanos } || sorted.size
    end
  end
  private_constant :WindowName
end
