# frozen_string_literal: true

require_relative "checkup"

module Profiler
  module CLI
    # `profiler doctor`: what works on this machine.
    class Doctor < Command
      ABOUT = <<~TEXT
        doctor

        Records a tenth of a second, and prints what works on this machine, and for what does not, why and the fix.
        Run it where and as the app runs: in its container, as its user, with its RUBYOPT.
        It exits with 1 if nothing can be recorded.
      TEXT

      INDENT = 20
      WIDTH = 100

      def run(arguments)
        raise UsageError, "doctor takes no arguments" if parse(arguments, ABOUT).any?

        out.puts "profiler #{VERSION} on #{RUBY_DESCRIPTION}", ""
        findings = Checkup.new.findings
        findings.each { |finding| show(finding) }
        findings.fetch(0).works ? 0 : 1
      end

      private

      def needs_extension? = false

      def show(finding)
        lines = wrap(finding.text) + (finding.fix ? wrap("Fix: #{finding.fix}") : [])
        out.puts "#{finding.works ? "ok" : "NO"}  #{finding.topic}".ljust(INDENT) + lines.join("\n#{" " * INDENT}")
      end

      # A command in backquotes stays on one line, so that it can be copied.
      def wrap(text)
        Terminal.safe(text).scan(/(?:`[^`]*`|\S)+/).flatten.each_with_object(Array.new(0, "")) do |word, lines|
          fits = lines.any? && lines.fetch(-1).size + word.size < WIDTH - INDENT
          lines << (fits ? "#{lines.pop} #{word}" : word)
        end
      end
    end
  end
end
