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

      # Any Ractor may turn a JIT on, and only the main one may set a module's variables.
      def note(jit)
        return unless jit.enabled?

        name = jit.name.delete_prefix("RubyVM::").to_sym
        @enabled = name if Sampler.main_ractor?
        Sampler.note_jit(name)
      end

      # Leaves all code to the interpreter, for good. A JIT cannot be turned off, but once a TracePoint has been on,
      # Ruby keeps the tracing form of each instruction, which no JIT compiles.
      def retire
        watch
        return if @retired || !@enabled

        TracePoint.new(:line, :call, :b_call) { nil }.tap(&:enable).disable
        @retired = true
      end

      # :yjit, :zjit, :mjit or :none.
      def enabled = @enabled&.downcase || :none
    end
  end
  private_constant :JIT
end
