# frozen_string_literal: true

require_relative "../profile"
require_relative "readers/budget"

module Profiler
  module Formats
    # The readers of every format but pprof, which is read in C. Each loads on first use.
    module Readers
      { Checks: "checks", Folded: "folded", Foreign: "foreign", Importer: "importer", PlainJSON: "plain_json",
        PlainMarshal: "plain_marshal", Speedscope: "speedscope", Stackprof: "stackprof",
        Vernier: "vernier" }.each { |name, file| autoload name, "#{__dir__}/readers/#{file}" }

      class << self
        def pprof(bytes, budget)
          tables = Tables.decode(bytes, budget.left) || budget.exceeded
          Profile.new(tables, Stats.parse(tables.comments))
        rescue FormatError
          Foreign.check(bytes)
          raise
        end

        def marshal(bytes, budget)
          data = PlainMarshal.new(bytes, budget).value
          raise FormatError, "it is Marshal data, but not a stackprof dump" unless Stackprof.reads?(data)

          Stackprof.new(data, budget).profile
        end

        def text(text, budget)
          return json(text, budget) if text.match?(/\A\s*+(?:\{\s*+["}]|\[\s*+\{\s*+")/)

          Foreign.check(text)
          Folded.new(text, budget).profile
        end

        private

        def json(text, budget)
          data = PlainJSON.parse(text, budget)
          reader = [Stackprof, Speedscope, Vernier].find { |candidate| candidate.reads?(data) }
          reader ? reader.new(data, budget).profile : Foreign.refuse_json(data)
        end
      end
    end
  end
end
