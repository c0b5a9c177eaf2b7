# frozen_string_literal: true

require "digest"
require "etc"
require "rake/extensiontask"
require "rake/testtask"

EXT = "ext/profiler"
ENV["MAKEFLAGS"] ||= "-j#{Etc.nprocessors}"

Rake::ExtensionTask.new("profiler") do |ext|
  ext.lib_dir = "lib/profiler"
  ext.source_pattern = "**/*.{c,h}"
  ext.config_options << "--enable-werror"
end

# The Makefile lists the sources and holds the probes' answers, so it goes stale with either.
sources = FileList["#{EXT}/*/**/*.{c,h}"].join("\n")
FileUtils.mkdir_p("tmp")
File.write("tmp/sources", sources) unless File.exist?("tmp/sources") && File.read("tmp/sources") == sources
Rake::Task.tasks.each do |task|
  task.enhance(["tmp/sources", *FileList["#{EXT}/*/**/*.rb"]]) if task.name.end_with?("/Makefile")
end

Rake::TestTask.new(test: :compile) do |task|
  task.libs << "test"
  task.pattern = "test/**/*_test.rb"
end

task default: :test

desc "Run a random mix of hazards with every feature on, for a minute or the given time"
task :soak, %i[seconds seed] => :compile do |_task, args|
  ruby "-Ilib", "test/soak/soak.rb", *args.to_a
end

desc "Generate the C for proto/pprof.proto again (needs `bin/setup proto`)"
task :proto do
  sh "protoc", "--proto_path=proto", "--c_out=#{EXT}/pprof", "pprof.proto"
  File.write("proto/pprof.proto.sha256", "#{Digest::SHA256.file("proto/pprof.proto")}  pprof.proto\n")
end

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
