# frozen_string_literal: true

require_relative "../runtime/log"
require_relative "../runtime/traps"
require_relative "../runtime/wrap"
require_relative "hooks"
require_relative "loaded_files"
require_relative "subscribers"

module Profiler
  # Attaches to each library that has events, once a recording wants any and the program has loaded the library. It
  # never loads one. What is attached stays, and passes work through while no recording wants it.
  module EventSources
    # `ready` is given the library's constant, whose file may be only half loaded.
    Source = Struct.new(:path, :ready, :attach)

    # A block finds the class to wrap, where that may not be the constant's own.
    def self.wrapping(path, hooks)
      name = hooks.instance_methods(false).fetch(0)
      Source.new(path, ->(owner) { owner.method_defined?(name, false) },
                 ->(owner) { Wrap.install(block_given? ? yield(owner) : owner, hooks) })
    end

    @pending = [
      Source.new(%i[ActiveSupport Notifications], ->(hub) { hub.respond_to?(:notifier) && hub.notifier },
                 ->(hub) { Subscriber.subscribe_all(hub) }),
      Source.new(%i[RedisClient], ->(client) { client.respond_to?(:register) },
                 ->(client) { client.register(Hooks::Redis) }),
      # WebMock puts a subclass in its place.
      wrapping(%i[Net HTTP], Hooks::HTTP) do |http|
        http.ancestors.grep(Class).reverse.find { |each| each.method_defined?(:request) }
      end,
      wrapping(%i[Sequel Database], Hooks::Database),
      wrapping(%i[Rails Initializable Initializer], Hooks::Initializer),
      wrapping(%i[Minitest Test], Hooks::Test),
      wrapping(%i[RSpec Core Example], Hooks::Example)
    ].to_h { |source| [source.path, source] }
    @log = Log.new

    class << self
      def watch
        watch_loading unless @files
        loaded
      end

      # For LoadHooks.
      def describe(file) = @files&.describe(file)

      def loaded
        @pending.values.each do |source| # rubocop:disable Style/HashEachMethods -- other threads delete from it
          owner = find(source.path)
          attach(source, owner) if owner.is_a?(Module) && source.ready.call(owner)
        end
      end

      private

      # Bundler puts gem_original_require back in the place of `require`, which would drop a hook on that alone.
      def watch_loading
        @files = LoadedFiles.new
        LoadHooks.listener = self
        Wrap.install(Kernel, LoadHooks::UnderRubyGems)
        [Kernel, Kernel.singleton_class].each { |owner| Wrap.install(owner, LoadHooks) }
      end

      # This runs after every file, and most libraries are never there.
      def find(path, outer = Object, depth = 0)
        name = path[depth] or return outer
        return unless outer.is_a?(Module) && outer.const_defined?(name, false) && !outer.autoload?(name, false)

        find(path, outer.const_get(name, false), depth + 1)
      end

      def attach(source, owner)
        Thread.handle_interrupt(UNINTERRUPTED) do
          next unless @pending.delete(source.path)

          @log.guard("watch #{source.path.join("::")}") { Traps.loading { source.attach.call(owner) } }
        end
      end
    end
  end
  private_constant :EventSources
end
