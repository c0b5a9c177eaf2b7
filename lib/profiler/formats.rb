# frozen_string_literal: true

module Profiler
  # The formats that a profile is written in. All but pprof load on first use.
  module Formats
    WRITERS = { html: :HTML, folded: :Folded, speedscope: :Speedscope, trace: :Trace, text: :Text }.freeze

    WRITERS.each { |name, constant| autoload constant, "#{__dir__}/formats/#{name}" }

    class << self
      def write(name, profile, io, **options)
        return io.write(profile.to_pprof) if name == :pprof

        writer = Traps.loading { Catalog && const_get(WRITERS.fetch(name)) }
        Traps.outside { writer.write(profile, io, **options) }
      end
    end
  end
  private_constant :Formats
end
