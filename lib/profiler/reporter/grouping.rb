# frozen_string_literal: true

module Profiler
  module Reporter
    # Which row of a table a frame belongs to. Where that is nil, it is charged to its caller.
    module Grouping
      KEYS = { "method" => :methods, "line" => :lines, "file" => :files, "gem" => :gems,
               "library" => :libraries }.freeze
      OWNERS = { app: "(app)", stdlib: "(stdlib)", gc: "(garbage collection)" }.freeze
      # The row of the stacks whose frames are all folded away.
      REST = "(other code)"

      class << self
        # With Counterparts, the key is one that the other profile's frames share.
        def key(by, site, counterparts = nil)
          return if site.kind == :jit

          case by
          when "method" then method_key(site.code, counterparts)
          when "line" then line_key(site, counterparts) unless site.kind == :c
          when "file" then file_of(site.code)&.then { counterparts ? counterparts.file(site.code) : _1 }
          else name_of(by, site.code)
          end
        end

        def name_of(by, code)
          case by
          when "file" then file_of(code)
          when "gem" then code.kind == :gem ? code.origin.name : OWNERS[code.kind]
          when "library" then library_of(code)
          else code.name
          end
        end

        # What a row says of its frames.
        def describe(by, site)
          return { name: name_of(by, site.code) } unless %w[method line].include?(by)

          code = site.code
          line = by == "line" ? site.line : code.start_line
          { name: code.name, title: code.title, place: Place.of(code, line), file: code.file, line:, kind: code.kind,
            owner: code.origin.name }.compact
        end

        private

        def method_key(code, counterparts) = counterparts ? counterparts.key(code) : code.identity
        def line_key(site, counterparts) = [method_key(site.code, counterparts), counterparts&.line(site) || site.line]

        # A C method has no file.
        def file_of(code) = code.kind == :gc ? OWNERS[:gc] : (code.file unless code.kind == :c || code.file.empty?)

        def library_of(code)
          return if code.kind == :jit

          code.kind == :kernel ? "[kernel]" : (code.origin.name if code.kind == :native) || "(Ruby)"
        end
      end
    end
  end
end
