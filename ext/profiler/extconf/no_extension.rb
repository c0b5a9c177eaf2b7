# frozen_string_literal: true

require "rbconfig"

# An install with no C in it. In the extension's place goes a Ruby file that gives the reason.
module NoExtension
  def self.install(reason)
    puts "profiler is installed without its extension, and cannot record: #{reason}."
    File.write("unsupported.rb", "raise Profiler::UnsupportedError, #{reason.scrub.dump}\n")
    # Ruby copies the file, since it is the one program that every such system has.
    File.write("Makefile", <<~MAKE)
      sitearchdir = #{RbConfig::CONFIG["sitearchdir"]}
      target_prefix = /profiler
      COPY = "#{RbConfig.ruby}" -rfileutils -e "FileUtils.mkdir_p(File.dirname(ARGV[1])); FileUtils.cp(*ARGV)"

      all:
      clean:
      install:
      \t$(COPY) unsupported.rb "$(DESTDIR)$(sitearchdir)$(target_prefix)/profiler.rb"
    MAKE
  end
end
