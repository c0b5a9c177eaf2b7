# frozen_string_literal: true

require "rspec/expectations"
require_relative "budget/block_budget"

module Profiler
  # The matcher of `expect { work }.to stay_within(allocations: 10, sql: 3)`.
  class StayWithin
    include ::RSpec::Matchers::Composable

    # For RSpec::Matchers.
    module Matchers
      ::RSpec::Matchers.include(self)

      def stay_within(**limits) = StayWithin.new(self, limits)
    end

    def initialize(example, limits)
      @example = example
      @budget = BlockBudget.new(limits)
    end

    def matches?(block)
      raise ArgumentError, "stay_within needs a block, as in expect { work }" unless block.respond_to?(:call)

      @budget.run(&block)&.then { |reason| @example.skip(reason) }
      @budget.met?
    end

    def description = "stay within #{@budget}"
    def failure_message = @budget.failure
    def failure_message_when_negated = "expected the block to go over #{@budget}, but it spent #{@budget.spending}"
    def supports_block_expectations? = true
    def supports_value_expectations? = false
  end
  private_constant :StayWithin
end
