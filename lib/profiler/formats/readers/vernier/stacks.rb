# frozen_string_literal: true

module Profiler
  module Formats
    module Readers
      class Vernier
        # One thread's tables of stacks, frames and functions. Each is an object of columns.
        class Stacks
          include Checks

          def initialize(thread, strings, importer)
            @strings = list(strings)
            @importer = importer
            @stack_table, @frame_table, @functions = %w[stackTable frameTable funcTable].map { table(thread[_1]) }
            @frames = {}
            @ids = []
            # A stack comes after the one that it extends.
            list(@stack_table["frame"]).zip(list(@stack_table["prefix"])) do |index, prefix|
              @ids << importer.stack([frame(index)], self[prefix])
            end
          end

          # The importer's id for a stack of the file.
          def [](index) = index.nil? ? 0 : item(@ids, index)

          # The name, out of `names`, of the category of a stack's leaf.
          def category(index, names)
            return if index.nil?

            found = cell(@stack_table, "category", index) ||
                    cell(@frame_table, "category", cell(@stack_table, "frame", index))
            found && item(names, found)
          end

          private

          def format_name = "vernier's JSON"
          def cell(columns, name, index) = columns[name] && item(list(columns[name]), index)

          def string(name, function)
            index = cell(@functions, name, function)
            index ? text(item(@strings, index)) : ""
          end

          # pf2 gives a C method no file.
          def frame(index)
            @frames[index] ||= begin
              function = item(list(@frame_table["func"]), index)
              file = string("fileName", function)
              @importer.frame(string("name", function), file.empty? ? "<cfunc>" : file,
                              line(cell(@functions, "lineNumber", function)), line(cell(@frame_table, "line", index)))
            end
          end
        end
      end
    end
  end
end
