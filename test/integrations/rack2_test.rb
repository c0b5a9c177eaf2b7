# frozen_string_literal: true

require_relative "helper"

class Rack2Test < IntegrationTest
  parallelize_me!
  slow!

  def test_the_middleware_tests_pass_on_rack2
    bundled!
    rack = Dir.glob(File.expand_path("../../tmp/rack2/gems/rack-2.*/lib", __dir__)).first

    assert rack, "Rack 2 is missing: run bin/setup"
    tests = Dir.glob("#{__dir__}/middleware*_test.rb")
    result = assert_ruby(<<~RUBY, flags: ["-I#{rack}", "-I#{File.dirname(__dir__)}"], deadline: 180)
      #{tests}.each { |file| require file }
      puts "Rack \#{Rack.release}"
    RUBY

    assert_match(/^Rack 2\..*^[1-9]\d+ runs.* 0 failures, 0 errors, 0 skips/m, result.out)
  end
end
