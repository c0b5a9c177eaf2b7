# frozen_string_literal: true

module Profiler
  module Reporter
    # Which frames are charged to their callers. A JIT mark goes wherever its method does.
    class Folding
      class << self
        def by_app?(code) = !%i[app gc].include?(code.unmarked.kind)
        def by_ruby?(code) = code.origin.native?
      end

      def initialize(query)
        @query = query
      end

      def any? = @query[:app] || @query[:native] == false || @query.patterns(:hide).any?

      def hides?(code)
        (@query[:app] && Folding.by_app?(code)) || (@query[:native] == false && Folding.by_ruby?(code)) || named?(code)
      end

      # By --hide.
      def named?(code) = @query.patterns(:hide).any? { |pattern| pattern.code?(code) }
    end
  end
end
