# frozen_string_literal: true

module Profiler
  # The one way in which the profiler replaces a method that is not its own.
  #
  # A prepended module is unsound: a later alias, as in a test's stub, captures it and then calls it for ever. So is
  # an alias, which captures what others have prepended. This replaces the method where it is defined, under anything
  # prepended, so that to all other code it looks as if it had always been there.
  module Wrap
    @installed = {} #: Hash[Module, Array[Module]]

    class << self
      # Puts each method of `hooks` in place of the one that `owner` has, once, and keeps that one as the private
      # method `unprofiled_NAME`. A hook must be written with `def`, which any Ractor may call.
      def install(owner, hooks)
        return if (@installed[hooks] ||= []).include?(owner)

        @installed.fetch(hooks) << owner
        (hooks.instance_methods(false) + hooks.private_instance_methods(false)).each do |name|
          replace(owner, name, hooks.instance_method(name))
        end
        nil
      end

      private

      def replace(owner, name, hook)
        original = own_method(owner, name) or return
        hidden = owner.private_method_defined?(name, false)
        owner.send(:private, owner.define_method(:"unprofiled_#{name}", original))
        owner.define_method(name, hook)
        owner.send(:private, name) if hidden
      end

      def own_method(owner, name)
        return unless owner.method_defined?(name) || owner.private_method_defined?(name)

        prepended = owner.ancestors.take_while { |ancestor| !ancestor.equal?(owner) }
        method = owner.instance_method(name) #: UnboundMethod?
        method = method.super_method while method && prepended.include?(method.owner)
        method
      end
    end
  end
  private_constant :Wrap
end
