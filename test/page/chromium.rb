# frozen_string_literal: true

require "io/wait"
require "json"

# One page of headless Chromium, driven through driver.js. With PAGE_BROWSER=firefox, Firefox stands in.
class Chromium
  class Failure < StandardError; end

  FIREFOX = ENV["PAGE_BROWSER"] == "firefox"
  NAMES = (FIREFOX ? %w[firefox-esr firefox] : %w[chromium chromium-browser google-chrome]).freeze
  DEADLINE = 180

  def self.executable
    folders = ENV.fetch("PATH").split(File::PATH_SEPARATOR)
    NAMES.product(folders).map { |name, folder| File.join(folder, name) }.find { |path| File.executable?(path) } ||
      raise(Failure, "none of #{NAMES.join(", ")} is on the PATH")
  end

  # Exceptions, console errors and requests for anything but the page itself.
  attr_reader :problems

  def initialize(*flags)
    system(File.join(__dir__, "install"), exception: true)
    @driver = IO.popen(["node", File.join(__dir__, "driver.js"), Chromium.executable, *flags], "r+:UTF-8")
    @problems = []
  end

  # Calls a method of Playwright's Page, or "newPage".
  def call(method, *arguments)
    @driver.puts(JSON.generate([method, *arguments]))
    line = @driver.wait_readable(DEADLINE) && @driver.gets
    raise Failure, "Chromium did not answer #{method}" unless line

    reply = JSON.parse(line)
    problems.concat(reply["problems"])
    raise Failure, [reply["error"], *problems].join("\n") if reply["error"]

    reply["result"]
  end

  def close = @driver.close
end
