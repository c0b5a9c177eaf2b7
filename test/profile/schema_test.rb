# frozen_string_literal: true

require "digest"
require "test_helper"

class SchemaTest < ProfilerTest
  SCHEMA = File.expand_path("../../proto/pprof.proto", __dir__)

  def test_the_generated_code_is_from_this_schema
    assert_equal File.read("#{SCHEMA}.sha256")[/\h+/], Digest::SHA256.file(SCHEMA).hexdigest, "run `rake proto`"
  end
end
