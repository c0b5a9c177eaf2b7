# frozen_string_literal: true

require "minitest/autorun"

# Without Bundler, Minitest would load the plugin of every installed gem, such as the benchmarks' Rails.
Minitest.singleton_class.prepend(Module.new { def load_plugins = nil })

require "profiler"
require_relative "support/child"
require_relative "support/pprof"

class ProfilerTest < Minitest::Test
  include Child

  WORK_FILE = File.expand_path("support/work.rb", __dir__)

  # Leaves every test of this class to a run with SLOW=1, as CI's is.
  def self.slow! = include(Module.new { def before_setup = slow! && super })

  # Likewise for the test that calls it.
  def slow! = ENV["SLOW"] == "1" || skip("slow: run with SLOW=1")
end
