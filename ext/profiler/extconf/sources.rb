# frozen_string_literal: true

# Which C files make up each build. The Rakefile loads this too.
module Sources
  ROOT = File.dirname(__dir__)
  BELOW_OS = { linux: %w[os/linux/*.c], portable: %w[os/posix/*.c os/linux/linux_host.c],
               macos: %w[os/posix/*.c os/darwin/*.c] }.freeze

  # Paths from ROOT.
  def self.of(build)
    Dir.glob("*/**/*.c", base: ROOT).grep_v(%r{\Aos/.*/}) + Dir.glob(BELOW_OS.fetch(build), base: ROOT)
  end
end
