# frozen_string_literal: true

module Profiler
  class BlockBudget
    # A budget's keywords. Any that is not known is a kind of event, so care is taken that a slip is not a limit on
    # something that never happens, which would always be met.
    class Limits
      OBJECTS = %i[allocations allocated_bytes retained].freeze
      KNOWN = [*OBJECTS, :repeated_queries, :sql, :view, :cache, :http, :redis, :enqueue, :require, :initializer, :test,
               :factory, :request, :job].freeze
      TIMES = %i[cpu wall time duration elapsed seconds ms cpu_time wall_time event_time samples].freeze
      SYNONYMS = { queries: :sql, query: :sql, db: :sql, objects: :allocations, allocs: :allocations,
                   allocated: :allocations, alloc_objects: :allocations, allocated_objects: :allocations,
                   bytes: :allocated_bytes, memory: :allocated_bytes, alloc_space: :allocated_bytes,
                   inuse_objects: :retained, retained_objects: :retained, retained_bytes: :retained,
                   n_plus_one: :repeated_queries }.freeze

      def initialize(given)
        raise ArgumentError, "give a limit, such as allocations: 100 or sql: 3" if given.empty?

        @limits = given.to_h { |name, limit| [name.to_s.to_sym, limit] }
        @verbatim = given.keys.grep(String).map(&:to_sym)
        @limits.each { |name, limit| check(name, limit) }
      end

      def to_h = @limits
      def key?(name) = @limits.key?(name)
      def objects? = OBJECTS.any? { |name| key?(name) }

      # The kinds of event to record. A factory's queries are known by its label.
      def kinds = (@limits.keys - OBJECTS).flat_map { |name| name == :repeated_queries ? %i[sql factory] : name }.uniq

      # `unspent` are the names of which the block had none. One that was given as a String is meant as it is.
      def check_spelling(unspent)
        (unspent - KNOWN - @verbatim).each do |name|
          require "did_you_mean"
          meant = SYNONYMS[name] || DidYouMean::SpellChecker.new(dictionary: KNOWN.map(&:name)).correct(name.name).first
          next unless meant

          raise ArgumentError, "no event has the kind #{name}; did you mean #{meant}:? " \
                               "If it is a kind of your own, write #{name.name.inspect} => #{@limits[name]}"
        end
      end

      private

      def check(name, limit)
        if TIMES.include?(name)
          raise ArgumentError, "#{name}: cannot be counted exactly, so it is no budget; see `profiler compare`"
        end
        unless Options::Option::KIND.match?(name) && name != :event
          raise ArgumentError, "#{name.inspect} is neither a limit nor a kind of event"
        end
        return if limit.is_a?(Integer) && !limit.negative?

        raise ArgumentError, "#{name} must be an Integer from 0 up, not #{limit.inspect}"
      end
    end
  end
end
