# frozen_string_literal: true

require "minitest/autorun"
require "profiler"
require_relative "support/child"
require_relative "support/pprof"

class ProfilerTest < Minitest::Test
  include Child
end
