# frozen_string_literal: true

require_relative "../profiler"
require_relative "rake_task"

Profiler::RakeTask.new
