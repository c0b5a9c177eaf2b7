# frozen_string_literal: true

require "minitest"
require_relative "budget/block_budget"

module Profiler
  # For Minitest::Assertions.
  module Assertions
    ::Minitest::Assertions.include(self)

    # Runs the block once, and fails if it goes over a limit: `assert_profile(allocations: 10, sql: 3) { work }`.
    # Returns the block's value, or nil with `retained:`, since that would keep the value alive.
    def assert_profile(message = nil, **limits, &block)
      raise ArgumentError, "assert_profile needs a block" unless block

      budget = BlockBudget.new(limits)
      budget.run(&block)&.then { |reason| skip(reason) }
      assert(budget.met?, -> { [message, budget.failure].compact.join("\n") })
      budget.value
    end
  end
  private_constant :Assertions
end
