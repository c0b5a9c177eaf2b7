# frozen_string_literal: true

require "digest"
require "rake/extensiontask"
require "rake/testtask"

EXT = "ext/profiler"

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

desc "Run every benchmark, or bench/NAME.rb, on Ruby 3.4 with YJIT (BENCH_RUBY=X.Y picks another)"
task :bench, [:name] do |_task, args|
  scripts = FileList["bench/#{args[:name] || "*"}.rb"].existing
  abort "No such benchmark. There are: #{FileList["bench/*.rb"].pathmap("%n").join(", ")}" if scripts.empty?

  version = ENV.fetch("BENCH_RUBY", "3.4")
  elsewhere = system("bin/with-ruby", version, "true")
  unless elsewhere
    warn "Ruby #{version} cannot be had, so the benchmarks run on #{RUBY_VERSION}."
    Rake::Task[:compile].invoke
  end

  failed = scripts.reject do |script|
    next system({ "RUBYLIB" => File.expand_path("lib") }, FileUtils::RUBY, script) unless elsewhere

    # A gem that fails to install says so here, and the benchmark then reports what it could not measure.
    File.read(script)[/^# gems: (.+)/, 1]&.split&.each { |gem| system("bin/with-ruby", "--gem", gem, version, "true") }
    system({ "RUBYOPT" => "--yjit" }, "bin/with-ruby", version, "ruby", script)
  end
  abort "Failed: #{failed.join(", ")}" unless failed.empty?
end
