# frozen_string_literal: true

require "json"
require "profiler/cli"
require "stringio"
require_relative "profiles"

# Runs the `profiler` executable's commands in this process, in the test's folder.
module CommandLine
  include Profiles

  EXECUTABLE = File.expand_path("../../exe/profiler", __dir__)

  def save(name, profile) = profile.export(File.join(dir, name))

  # `status` is an Integer.
  def profiler(*arguments)
    out, err = Array.new(2) { StringIO.new(+"") }
    status = Dir.chdir(dir) { Profiler.const_get(:CLI).run(arguments, out:, err:) }
    Child::Result.new(out.string, err.string, status)
  end

  def text_of(*arguments)
    result = profiler(*arguments)

    assert_equal 0, result.status, result.err
    result.out
  end

  def json_of(*arguments) = JSON.parse(text_of(*arguments, "--json"))

  def assert_fails(status, message, *arguments)
    result = profiler(*arguments)

    assert_equal status, result.status
    assert_match message, result.err
  end

  # Name => the given keys, in milliseconds.
  def times(rows, *keys)
    rows.to_h { |row| [row["name"], keys.one? ? row[keys.first] / MS : keys.map { row[_1] / MS }] }
  end
end
