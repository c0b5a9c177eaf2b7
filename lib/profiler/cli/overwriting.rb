# frozen_string_literal: true

module Profiler
  module CLI
    # Keeps a slip such as `view -o a.pb.gz b.pb.gz` from replacing a profile with something that holds less.
    module Overwriting
      PPROF_NAME = /\.(?:pb|pprof|prof)(?:\.gz)?\z/in
      GZIP = "\x1f\x8b".b.freeze

      class << self
        # Raises UsageError if writing `target` in `format` would do so. A link counts as what it leads to.
        def refuse(target, format, inputs)
          return if format == :pprof || !File.size?(target) || Destination.special?(target)
          return unless inputs.any? { |path| File.identical?(path, target) } || profile?(File.realpath(target), format)

          raise UsageError, "writing #{format} to #{target} would overwrite a profile; name another file, or delete it"
        end

        # Whatever reads the folder would then take it for one.
        def refuse_pprof_name(target)
          raise UsageError, "a page named #{target} would pass for a profile; name it .html" if pprof_name?(target)
        end

        private

        def pprof_name?(path) = PPROF_NAME.match?(path.b)

        # Folded stacks and JSON are profiles too, though one may well be written over another.
        def profile?(path, format)
          head = File.binread(path, 2).to_s
          head == GZIP || pprof_name?(path) || (FileFormat.choose(nil, path) != format && loadable?(path, format, head))
        end

        def loadable?(path, format, head)
          (format == :html || head.match?(/[\x00-\x1f]/n)) && !Profiler.load(path).nil?
        rescue FormatError
          false
        end
      end
    end
  end
end
