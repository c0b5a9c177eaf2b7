# frozen_string_literal: true

require "io/console"
require "io/wait" if RUBY_VERSION < "3.2"

module Profiler
  module CLI
    class Top < Command
      # The terminal, while `top` has the whole of it.
      class Screen
        # The alternate screen, with no cursor and no wrapping.
        ENTER = "\e[?1049h\e[?25l\e[?7l"
        LEAVE = "\e[0m\e[?7h\e[?25h\e[?1049l"
        # For a terminal that does not know its size.
        SIZE = [24, 80].freeze
        # A character, with the colour codes before it.
        CELL = /\G(?:\e\[\d+m)*+\X/
        # An arrow's sequence ends in a letter, which is not a key of its own.
        KEY = /\e[\[O][0-?]*[@-~]|./mn

        def initialize(input, out)
          @input = input if input.tty?
          @out = out
        end

        def keyboard? = !@input.nil?
        def colour? = Terminal.colour?(@out)
        def size = @out.winsize.then { |size| size.all?(&:positive?) ? size : SIZE }

        # Gives the terminal back as it was, however the block ends. Meanwhile Ctrl-C and Ctrl-Z are keys.
        def hold(&)
          write(ENTER)
          @input ? @input.raw(&) : yield
        ensure
          leave
        end

        # The keys that are pressed within so many seconds.
        def keys(seconds)
          return sleep(seconds).then { [] } unless @input

          @input.wait_readable(seconds) ? @input.readpartial(256).scan(KEY) : []
        end

        # Cuts the lines to fit, and puts `footer` on the last.
        def draw(lines, footer)
          height, width = size
          shown = Array.new(height - 1) { |at| lines[at].to_s } << footer
          write("\e[H#{shown.map { |line| "\e[2K#{line.scan(CELL).first(width).join}\e[0m" }.join("\r\n")}")
        end

        private

        def write(text) = @out.write(text).then { @out.flush }

        def leave
          write(LEAVE)
        rescue SystemCallError
          nil # The terminal has gone.
        end
      end
    end
  end
end
