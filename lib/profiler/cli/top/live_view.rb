# frozen_string_literal: true

require_relative "../../files/output"
require_relative "screen"

module Profiler
  module CLI
    class Top < Command
      # Keeps a Board on a Screen, and acts on the keys.
      class LiveView
        SWITCH_KEYS = { "c" => :cpu, "t" => :total, "a" => :app, "r" => :whole }.freeze
        QUIT_KEYS = ["q", "\C-c", "\C-d", "\C-\\"].freeze
        HELP = "q quit  p pause  s save  v view  c CPU  t total  a app code  r since the start"

        # The files that the key wrote.
        attr_reader :saved

        def initialize(board, screen, path)
          @board = board
          @watch = board.watch
          @screen = screen
          @path = path
          @saved = []
        end

        # Until the user quits, the process ends, or there have been `count` updates.
        def run(count)
          Process.kill(:TSTP, 0) while @screen.hold { show(count) } == :suspend
        end

        private

        def show(count)
          draw
          until @watch.ended? || @watch.updates == count
            keys = @screen.keys(POLL).map(&:downcase)
            return if keys.intersect?(QUIT_KEYS)
            return :suspend if keys.include?("\C-z")

            refresh(keys)
          end
        end

        def refresh(keys)
          keys.each { |key| press(key) }
          draw if @watch.update(keep: !@paused) || keys.any? || @size != @screen.size
        end

        def press(key)
          view = @board.view
          @message = nil
          case key
          when "v", "\t" then view[:by] = Board::VIEWS.rotate[Board::VIEWS.index(view[:by]).to_i]
          when *SWITCH_KEYS.keys then SWITCH_KEYS.fetch(key).then { |switch| view[switch] = !view[switch] }
          when "p", " " then @paused = !@paused
          when "s" then @message = save
          end
        end

        def save
          return "Nothing to save yet" unless @watch.seen?

          @saved |= [path = @watch.seen.export(@path || Output.prepare(nil, "top"))]
          "Saved #{Terminal.safe(File.basename(path))}"
        rescue Error, SystemCallError => e
          "Not saved: #{Terminal.message(e)}"
        end

        def draw
          @size = @screen.size
          footer = [("Paused" if @paused), @message, (HELP if @screen.keyboard?)].compact.join("  ")
          @screen.draw(@board.lines(height: @size.fetch(0) - 1, colour: @screen.colour?), "\e[7m#{footer}")
        end
      end
    end
  end
end
