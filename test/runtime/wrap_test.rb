# frozen_string_literal: true

require "test_helper"

class WrapTest < ProfilerTest
  parallelize_me!

  PRELUDE = <<~RUBY
    require "profiler/runtime/wrap"
    Warning[:experimental] = false
    class Base; def call(*) = [:base]; end
    class Host < Base; def call(*) = [:host, *super]; end
    module Hooks; def call(...) = [:ours, *unprofiled_call(...)]; end
    module Theirs; def call(*) = [:theirs, *super]; end
    def wrap(owner = Host, hooks = Hooks) = Profiler.const_get(:Wrap).install(owner, hooks)
    def prepend_theirs = Host.prepend(Theirs)
    def chain = Host.class_eval { alias_method :old, :call; def call(*) = [:chain, *old] }
  RUBY

  {
    "wrap; wrap" => "ours host base",
    "prepend_theirs; wrap" => "theirs ours host base",
    "wrap; prepend_theirs" => "theirs ours host base",
    "chain; wrap" => "ours chain host base",
    "wrap; chain; wrap" => "chain ours host base",
    "chain; prepend_theirs; wrap" => "theirs ours chain host base"
  }.each do |steps, calls|
    define_method("test_#{steps}") { assert_output_of calls, "#{steps}; print Host.new.call.join(' ')" }
  end

  def test_a_stub_that_has_ended_leaves_the_hook_in_place
    assert_output_of "[[:stub], [:ours, 1]]", <<~RUBY
      require "minitest/mock"
      module Tool; def self.call = [1]; end
      wrap(Tool.singleton_class)
      print [Tool.stub(:call, [:stub]) { Tool.call }, Tool.call].inspect
    RUBY
  end

  def test_a_private_method_of_a_module_under_a_prepend_stays_private
    assert_output_of '["ours 1", false, false]', <<~'RUBY'
      module Formats; def format(...) = "ours #{unprofiled_format(...)}"; end
      Kernel.prepend(Module.new { private def format(...) = super })
      wrap(Kernel, Formats)
      print [format("%d", 1), respond_to?(:format), respond_to?(:unprofiled_format)].inspect
    RUBY
  end

  def test_another_ractor_can_call_it
    assert_output_of "ours host base", <<~RUBY
      wrap
      ractor = Ractor.new { Host.new.call.join(" ") }
      print ractor.respond_to?(:value) ? ractor.value : ractor.take
    RUBY
  end

  private

  def assert_output_of(expected, script)
    result = assert_ruby(PRELUDE + script, flags: ["-w"])

    assert_equal [expected, ""], [result.out, result.err]
  end
end
