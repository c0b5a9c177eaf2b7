# frozen_string_literal: true

require "test_helper"
require "tsort"

# The extension's includes lead one way. A module is a source file with its header.
class CLayersTest < ProfilerTest
  ROOT = File.expand_path("../../ext/profiler", __dir__)

  # From the bottom up.
  WITHOUT_RUBY = %w[core pprof os channel native accounting].freeze
  ORDER = [*WITHOUT_RUBY, "vm", "heap", "storage", "threads", "timers", "samples", "hooks", "signal", "symbolize",
           "session", "thread_dump", "watchdog", "binding"].freeze

  def test_no_folder_includes_one_above_it
    upward = includes.flat_map { |from, all| all.select { |to| level(to) > level(from) }.map { "#{from} > #{_1}" } }

    assert_operator includes.values.sum(&:size), :>, 100
    assert_empty upward
  end

  def test_no_modules_include_each_other
    groups = TSort.strongly_connected_components(->(&each) { includes.each_key(&each) },
                                                 ->(name, &each) { includes.fetch(name, []).each(&each) })

    assert_empty groups.reject(&:one?)
  end

  def test_no_folder_has_more_than_a_dozen_modules
    assert_empty(includes.keys.map { |name| File.dirname(name) }.tally.select { |_folder, count| count > 12 })
  end

  def test_the_lower_folders_know_no_ruby_and_accounting_no_clock
    assert_empty(files.select { |file| level(file) < WITHOUT_RUBY.size && source(file).include?("#include <ruby") })
    assert_empty includes.select { |name, _| name.start_with?("accounting/") }.values.flatten.grep_v(/\A(core|acc)/)
  end

  private

  def files = Dir.glob("*/**/*.{c,h}", base: ROOT).grep_v(/\.pb-c\./)
  def source(file) = File.read("#{ROOT}/#{file}", encoding: "UTF-8")
  def level(path) = ORDER.index(path[/\A\w+/]) || flunk("#{path} has no place in the order")

  def includes
    @includes ||= files.group_by { |file| file.sub(/\.[ch]\z/, "") }.to_h do |name, its_files|
      [name, its_files.flat_map { |file| source(file).scan(%r{^#include "([\w/]+)\.h"}).flatten }.uniq - [name]]
    end
  end
end
