# frozen_string_literal: true

module Profiler
  # Tells the sampler when a JIT is on. Rails turns YJIT on after boot, and the sampler must hear of it before
  # the next tick: a single postponed job would throw a long loop out of its compiled code for good.
  module JIT
    class << self
      def watch
        return if @watching

        @watching = true
        { yjit: :YJIT, zjit: :ZJIT }.each do |name, constant|
          follow(name, RubyVM.const_get(constant)) if RubyVM.const_defined?(constant, false)
        end
      end

      private

      def follow(name, jit)
        Sampler.note_jit(name) if jit.enabled?
        return unless jit.respond_to?(:enable)

        jit.singleton_class.prepend(Module.new do
          define_method(:enable) do |**options|
            super(**options).tap { Sampler.note_jit(name) if jit.enabled? }
          end
        end)
      end
    end
  end
  private_constant :JIT
end
