# frozen_string_literal: true

require "shellwords"

module Profiler
  module CLI
    # Opens a page in the browser that BROWSER names, or else in the desktop's.
    module Desktop
      # Seconds to wait for the browser's command to fail. One that runs for longer is the browser itself.
      PATIENCE = 2

      class << self
        # Returns false where there is no desktop. Any other failure is a line on `err`.
        def open(page, err)
          program, *words = browser_command(page)
          return false unless program

          quiet = { in: File::NULL, out: File::NULL, err: File::NULL }
          # The pair keeps a shell out of it. RBS does not know that form.
          pid = Process.spawn([program, program], *words, **quiet, pgroup: true) # steep:ignore NoMethod
          status = Process.detach(pid).join(PATIENCE)&.value
          status.nil? || status.success? || raise(Error, "#{program} failed")
        rescue Error, SystemCallError, ArgumentError => e
          reason = Terminal.safe(e.message)
          err.puts "profiler: cannot open a browser (#{reason}); open the page yourself, or set BROWSER"
          true
        end

        private

        # By convention BROWSER is a list of commands split by colons, in which %s stands for the page.
        def browser_command(page)
          words = Shellwords.split(ENV.fetch("BROWSER", "")[/[^:]*/].to_s)
          words = desktop_command if words.empty?
          return words if words.empty?

          words.any?(/%s/) ? words.map { |word| word.sub("%s") { page } } : [*words, page]
        end

        def desktop_command
          return ["open"] if RUBY_PLATFORM.include?("darwin")

          %w[DISPLAY WAYLAND_DISPLAY WSL_DISTRO_NAME].any? { !ENV.fetch(_1, "").empty? } ? ["xdg-open"] : []
        end
      end
    end
  end
end
