# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # Tells the sampler when a JIT is on. Rails turns YJIT on after boot, and only this gives its code its mark.
  module JIT
    # For the singleton class of a JIT's module.
    module Hook
      def enable(...) = unprofiled_enable(...).tap { JIT.note(self) }
    end

    class << self
      def watch
        return if @watching

        @watching = true
        (RubyVM.constants & %i[YJIT ZJIT MJIT]).map { |name| RubyVM.const_get(name) }.each do |jit|
          note(jit)
          Wrap.install(jit.singleton_class, Hook)
        end
      end

      def note(jit) = jit.enabled? && Sampler.note_jit(@enabled = jit.name.delete_prefix("RubyVM::").to_sym)

      # :yjit, :zjit, :mjit or :none.
      def enabled = @enabled&.downcase || :none
    end
  end
  private_constant :JIT
end
