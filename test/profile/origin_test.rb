# frozen_string_literal: true

require "test_helper"

class OriginTest < ProfilerTest
  def origin(file, name = "call") = Profiler.const_get(:Origin).of(name, file).then { [_1.kind, *_1.name].join(" ") }

  def test_paths_as_ruby_profilers_write_them
    {
      "gem rack" => ["/usr/local/bundle/gems/rack-3.1.8/lib/rack.rb", "gems/rack-3.1.8/lib/rack.rb",
                     "gems/3.4.0/gems/rack-3.1.8/lib/rack.rb", "gem:rack-3.1.8:lib/rack.rb",
                     "vendor/bundle/ruby/3.4.0/bundler/gems/rack-0123456789ab/lib/rack.rb",
                     "gems/rack-0123456789ab/lib/rack.rb"],
      "gem net-http" => ["gems/net-http-0.4.1/lib/net/http.rb", "gem:net-http-0.4.1-x86_64-linux:lib/net/http.rb"],
      "stdlib" => ["/usr/lib/ruby/3.1.0/set.rb", "rubylib:3.4.8:pp.rb",
                   "<internal:kernel>"],
      "c" => ["<cfunc>", "<C method>", "<unknown>", "/usr/lib/libruby.so.3.4"],
      "c oj" => ["gems/oj-3.1.0/lib/oj/oj.so"],
      "native (native)" => ["/usr/src/ruby/array.c"],
      "app" => ["", "app/models/gem.rb", "lib/logger.rb", "/srv/json/parser.rb", "gems/billing/lib/billing.rb",
                "benchmark.rb", "/srv/app/my_gems/rack-3.1.8/a.rb"]
    }.each { |expected, files| files.each { |file| assert_equal expected, origin(file), file } }
  end

  def test_frames_that_are_known_by_name
    assert_equal "c", origin("(unknown)", "sleep [c function]")
    assert_equal(%w[stdlib stdlib], ["Net::HTTP#request", "net/http.rb:-1 - request"].map { origin("net/http.rb", _1) })
    assert_equal(%w[app app], ["<main>", "Object#time"].map { origin("time.rb", _1) })
    assert_equal "gem oj", origin("gems/oj-3.1.0/lib/oj/oj.so", "gems/oj-3.1.0/lib/oj/oj.so")
    assert_equal "gc", origin("", "Garbage Collection")
    assert_equal(%w[other other], ["Truncated Frames", "(missed samples)"].map { origin("", _1) })
  end
end
