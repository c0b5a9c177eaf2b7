# frozen_string_literal: true

require "test_helper"
require "ripper"

# Each part of lib/profiler uses only the parts below it. A part is a folder, a file at the top, or both of one name.
class LibLayersTest < ProfilerTest
  ROOT = File.expand_path("../../lib/profiler", __dir__)

  # From the bottom up.
  ORDER = %w[version errors runtime files options profile reporter page formats events recording budget minitest rspec
             browser integrations opentelemetry listen continuous requests middleware sidekiq_middleware rake_task
             tasks railtie run autostart cli].freeze

  # With profiler.rb, this names every way in, so it stands above them all.
  ENTRY = "integrations.rb"

  # Profile#export and #report are public, and every writer and view reads a Profile.
  ALLOWED = [%w[profile.rb formats], %w[profile.rb reporter]].freeze

  def test_every_part_has_its_place
    assert_empty files.map { |file| part(file) }.uniq - ORDER
  end

  def test_no_file_requires_a_part_above_its_own
    assert_downward(files.flat_map do |file|
      paths = source(file).scan(%r{require_relative "([\w./]+)"}).flatten
      targets = paths.map { |path| File.expand_path("../#{path}", "#{ROOT}/#{file}") }
      targets.select { |path| path.start_with?("#{ROOT}/") }.map { |path| [file, part(path.delete_prefix("#{ROOT}/"))] }
    end)
  end

  # Most of the gem is autoloaded, so the requires alone would miss a cycle.
  def test_no_file_names_a_constant_of_a_part_above_its_own
    homes = Hash.new { |hash, name| hash[name] = [] }
    files.each { |file| source(file).scan(/^  (?:class|module) (\w+)/) { |(name)| homes[name] << part(file) } }

    assert_downward(files.flat_map do |file|
      constants(file).filter_map { |name| [file, homes[name].min_by { ORDER.index(_1) }] if homes.key?(name) }
    end)
  end

  def test_the_top_holds_few_files
    assert_operator Dir.glob("*.rb", base: ROOT).size, :<=, 22
  end

  private

  def files = Dir.glob("**/*.rb", base: ROOT) - [ENTRY]
  def source(file) = File.read("#{ROOT}/#{file}", encoding: "UTF-8")
  def part(path) = path[/\A\w+/]

  # Those that are looked up in Profiler, and not the file's own nested ones.
  def constants(file)
    names = Ripper.lex(source(file)).each_cons(2).filter_map do |(_, _, before), (_, kind, text)|
      text if kind == :on_const && before != "::"
    end
    names.uniq - source(file).scan(/^ {4,}(?:class|module) (\w+)/).flatten
  end

  def assert_downward(uses)
    assert_operator uses.size, :>, 50
    assert_empty(uses.uniq.select { |file, used| ORDER.index(used) > ORDER.index(part(file)) } - ALLOWED)
  end
end
