# frozen_string_literal: true

require "rake/extensiontask"
require "rake/testtask"

Rake::ExtensionTask.new("profiler") do |ext|
  ext.lib_dir = "lib/profiler"
  ext.source_pattern = "**/*.{c,h}"
  ext.config_options << "--enable-werror"
end

Rake::TestTask.new(test: :compile) do |task|
  task.libs << "test"
  task.pattern = "test/**/*_test.rb"
end

task default: :test
