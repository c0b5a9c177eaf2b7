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

C_FLAGS = %W[-std=gnu11 -D_GNU_SOURCE -O1 -g -Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers
             -fno-omit-frame-pointer -pthread -DHAVE_LIBDW -I#{EXT}].freeze

# Builds and runs C tests. No Ruby header is on the include path, which keeps these layers free of Ruby.
def c_tests(name, tests, sanitizers)
  compile = [ENV.fetch("CC", "cc"), *C_FLAGS, "-fsanitize=#{sanitizers}", "-fno-sanitize-recover=all"]
  headers = FileList["#{EXT}/{accounting,core,native,os,pprof}/**/*.h", "#{EXT}/storage/lock.h", "test/c/*.h"]
  objects = FileList["#{EXT}/{accounting,core,native,os,pprof}/**/*.c"].map do |source|
    file(source.pathmap("tmp/#{name}/%n.o") => [source, *headers]) { sh(*compile, "-c", source, "-o", _1.name) }.name
  end
  programs = FileList[tests].map do |source|
    file source.pathmap("tmp/#{name}/%n") => [source, *headers, *objects] do |task|
      sh(*compile, source, *objects, "-o", task.name, *%w[-lprotobuf-c -lz -ldl -lm -lrt])
    end
  end
  task name do
    abort "There are no C tests" if programs.empty?
    FileUtils.mkdir_p("tmp/#{name}")
    verbose(false) { programs.each(&:invoke) }
    programs.each { |program| sh "timeout", "120", program.name }
  end
end

namespace :test do
  c_tests(:c, "test/c/*_test.c", "address,undefined").comment = "Run the C tests under ASan and UBSan"
  c_tests(:tsan, "test/c/threads_test.c", "thread").comment = "Run the C tests of shared state under TSan"

  # The other libraries' headers, Ruby's too, are this machine's. So this compiles, but cannot link or run.
  desc "Check that the C compiles for aarch64"
  task :aarch64 do
    headers = RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir").map { |folder| "-isystem#{folder}" }
    FileUtils.mkdir_p("tmp/aarch64")
    sh "aarch64-linux-gnu-gcc", "-c", "-std=gnu11", "-Wall", "-Werror", "-I#{File.expand_path(EXT)}", *headers,
       *%w[-D_GNU_SOURCE -DHAVE_LIBDW -DHAVE_LOCK_FREE_UNWINDER -idirafter /usr/include],
       *FileList["#{EXT}/*/**/*.c"].map { |source| File.expand_path(source) }, chdir: "tmp/aarch64", verbose: false
  end
end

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
