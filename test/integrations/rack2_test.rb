# frozen_string_literal: true

require_relative "helper"

class Rack2Test < IntegrationTest
  def test_the_middleware_tests_pass_on_rack2
    rack = Dir.glob(File.expand_path("../../tmp/rack2/gems/rack-2.*/lib", __dir__)).first

    assert rack, "Rack 2 is missing: run bin/setup"
    tests = File.join(__dir__, "middleware_test.rb")
    result = assert_ruby(<<~RUBY, flags: ["-I#{rack}", "-I#{File.dirname(__dir__)}"], deadline: 180)
      require #{tests.dump}
      puts "Rack \#{Rack.release}"
    RUBY

    assert_match(/^Rack 2\..*^[1-9]\d+ runs.* 0 failures, 0 errors, 0 skips/m, result.out)
  end
end
