# frozen_string_literal: true

require_relative "../support/safety_test_case"

class LoadShortageTest < SafetyTest
  def test_refused_memory_is_never_blamed_on_the_file
    result = told(<<~RUBY, env: { "LD_PRELOAD" => shim })
      require #{shim.dump}
      require "stringio"
      file = Profiler.run { spin 0.01 }.to_pprof
      Profiler.load(StringIO.new(file))
      refuse_memory(0, 0)
      Profiler.load(StringIO.new(file))
      reasons = Array.new(refuse_memory(0, 0)) do |granted|
        refuse_memory(granted, 1)
        Profiler.load(StringIO.new(file)) && nil
      rescue Profiler::FormatError, NoMemoryError => e
        e.message if e.is_a?(Profiler::FormatError)
      ensure
        refuse_memory(0, 0)
      end
      tell reasons: reasons.compact.uniq
    RUBY

    assert_equal ["cannot read the profile: there is not enough memory to read it"], result[:reasons]
  end
end
