# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      # Files that are not read, and what to do with each.
      module Foreign
        LEGACY = "it is in one of pprof's legacy formats, which are not read; convert it with `go tool pprof -proto`"

        # The binary one is gperftools' header of machine words: 0, 3, 0.
        STARTS = {
          /\A(?:heap profile: +\d+: |--- (?:contention|mutex|heapz|threadz|symbol))/n => LEGACY,
          /\A\w+ profile: total \d+\r?\n\d+ @/n => LEGACY,
          /\A(?:\0{8}\x03\0{15}|\0{4}\x03\0{7})/n => LEGACY,
          /\A\x28\xB5\x2F\xFD/n => "it is compressed with zstd; unpack it with `zstd -d`",
          /\A\x04\x22\x4D\x18/n => "it is compressed with LZ4; unpack it with `lz4 -d`",
          /\APK\x03\x04/n => "it is a zip archive; unpack it first",
          /\APERFILE2/n => "it is perf's own data; turn `perf script` into folded stacks first",
          /\Arbspy\d\d\n/n => "it is rbspy's raw data; convert it with `rbspy report --format pprof`"
        }.freeze

        # A key at the top of the file tells each.
        KEYS = {
          "rperf_version" => "rperf's own JSON; record with `rperf record -o FILE.pb.gz`",
          "traceEvents" => "a trace of events, which is not read",
          "nodes" => "a .cpuprofile; open it in speedscope and export it from there",
          "meta" => "in a Firefox Profiler format other than the one that vernier writes"
        }.freeze

        class << self
          def check(bytes)
            head = bytes.byteslice(0, 256).to_s.b
            STARTS.each { |pattern, cause| raise FormatError, cause if pattern.match?(head) }
          end

          def refuse_json(data)
            known = KEYS.find { |key, _cause| data.key?(key) } if data.is_a?(Hash)
            raise FormatError, "it is #{known&.last || "JSON, but not stackprof's, vernier's or speedscope's"}"
          end
        end
      end
    end
  end
end
