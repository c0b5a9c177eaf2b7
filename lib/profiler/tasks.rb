# frozen_string_literal: true

require_relative "."
require_relative "rake_task"

Profiler::RakeTask.new
