# frozen_string_literal: true

require_relative "wrap"

module Profiler
  # What the extension's own threads need before they can read Ruby's without the GVL.
  module NativeThreads
    # Again in the child of a fork.
    def self.prepare
      Wrap.install(Thread, Threads::NameHook)
      Wrap.install(Ractor.singleton_class, Sampler::RactorHook)
      Sampler.note_ractors(Ractor.count > 1)
      Threads.prepare
    end
  end
  private_constant :NativeThreads
end
