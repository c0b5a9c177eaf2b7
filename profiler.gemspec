# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "profiler"
  spec.version = File.read(File.join(__dir__, "lib/profiler/version.rb"))[/VERSION = "(.+)"/, 1]
  spec.summary = "A sampling profiler for Ruby that writes pprof"
  spec.authors = ["The profiler maintainers"]
  spec.required_ruby_version = ">= 3.1"

  # The public gem of this name is unrelated, so this one is never pushed.
  spec.metadata["allowed_push_host"] = "https://example.invalid"
  spec.metadata["rubygems_mfa_required"] = "true"

  spec.files = Dir.glob(%w[README.md docs/* exe/* ext/**/*.{c,h,rb} lib/**/*.{rb,rake,js,css,html,erb,svg}
                           proto/*.proto sig/**/*.rbs], base: __dir__)
  spec.requirements = ["To record: Linux or macOS, protobuf-c 1.3 or newer, and zlib", "For native symbols: libdw"]
  spec.bindir = "exe"
  spec.executables = Dir.glob("*", base: File.join(__dir__, "exe"))
  # RubyGems runs `make` for any extension, and these Rubies often have none.
  spec.extensions = ["ext/profiler/extconf.rb"] if RUBY_ENGINE == "ruby" && !Gem.win_platform?
end
