# frozen_string_literal: true

require "rake/extensiontask"

# `rake native gem`: a gem for x86-64 Linux that needs no compiler and no protobuf-c. rake-compiler stages and packs
# it. Its cross-compiling wants Rubies of its own making, so each extension is built by the Ruby that it is for.
class NativeGemTask < Rake::ExtensionTask
  RUBIES = %w[3.1 3.2 3.3 3.4 4.0].freeze
  PLATFORM = "x86_64-linux-gnu"
  LICENCES = %w[/usr/share/doc/libprotobuf-c-dev/copyright /usr/share/licenses/protobuf-c/LICENSE].freeze
  LOADER = <<~'RUBY'
    # frozen_string_literal: true

    require_relative "#{RUBY_VERSION[/\A\d+\.\d+/]}/profiler.so"
  RUBY

  def define
    @tmp_dir = "tmp/native"
    added = { "lib/profiler/profiler.rb" => -> { LOADER }, "licenses/protobuf-c.txt" => -> { licence } }
    added.each { |path, text| define_added_file(path, text) }
    RUBIES.each do |version|
      @lib_dir = "lib/profiler/#{version}"
      define_build(version)
      define_native_tasks(PLATFORM, version, ->(spec) { finish(spec, added.keys) })
    end
    desc "Build the extension for every Ruby; `rake native gem` makes the x86-64 Linux gem in pkg/"
    task native: "native:#{PLATFORM}"
  end

  private

  def staged(path) = "#{@tmp_dir}/#{PLATFORM}/stage/#{path}".tap { |file| directory(File.dirname(file)) }

  def define_added_file(path, text)
    file(staged(path) => [File.dirname(staged(path)), __FILE__]) { |task| File.write(task.name, text.call) }
    task path => staged(path) # The package's task asks for each file by its name in the gem.
  end

  def define_build(version)
    target = staged("#{lib_dir}/profiler.so")
    ruby = RUBY_VERSION.start_with?("#{version}.") ? "system" : version
    task "copy:#{name}:#{PLATFORM}:#{version}" => File.dirname(target) do
      unless RUBY_PLATFORM.match?(/\Ax86_64-linux(-gnu)?\z/)
        abort "The platform gem is built on x86-64 Linux with glibc"
      end
      sh "bin/with-ruby", "--static", ruby, "true"
      sh "strip", "--strip-debug", "-o", target, "tmp/ruby-#{ruby}-static/profiler.so"
    end
  end

  def finish(spec, added)
    spec.files = spec.files.grep_v(%r{\A(ext|proto)/}) + added
    spec.requirements = ["glibc 2.35 or newer", "zlib", "For native symbols: libdw"]
  end

  def licence
    path = LICENCES.find { |candidate| File.exist?(candidate) }
    File.read(path || abort("protobuf-c's licence must go with it, but is not in #{LICENCES.join(" or ")}"))
  end
end

NativeGemTask.new("profiler", Gem::Specification.load("profiler.gemspec"))
