# frozen_string_literal: true

require_relative "../../profiler"
require_relative "../reporter"
require_relative "limits"
require_relative "measurement"
require_relative "object_costs"
require_relative "event_costs"

module Profiler
  # Limits on what one run of a block may spend, for assert_profile and stay_within.
  class BlockBudget
    SHOWN = 10

    # One line of what was spent: an amount, and the text beside it.
    Cost = Struct.new(:amount, :text)

    # The block's value, once it has run.
    attr_reader :value

    # Raises ArgumentError for limits that make no sense.
    def initialize(limits)
      @limits = Limits.new(limits)
      @costs = {}
    end

    # Runs the block once. Where that cannot be recorded it does not run, and the reason is returned.
    def run(&)
      measurement = Measurement.new(@limits)
      refusal = measurement.run(&)
      return refusal if refusal

      @value = measurement.value
      @costs = @limits.to_h.to_h { |name, _limit| [name, costs(name, measurement)] }
      @limits.check_spelling(@costs.select { |_name, found| found.empty? }.keys)
      nil
    end

    def met? = exceeded.empty?
    def to_s = @limits.to_h.map { |name, limit| "#{name}: #{limit}" }.join(", ")
    def spending = @costs.keys.map { |name| "#{name}: #{spent(name)}" }.join(", ")

    # What went over, and where it was spent.
    def failure = exceeded.flat_map { |name, limit| explain(name, limit) }.map { |line| Terminal.safe(line) }.join("\n")

    private

    def spent(name) = @costs.fetch(name).sum(&:amount)
    def exceeded = @limits.to_h.select { |name, limit| spent(name) > limit }

    def costs(name, measurement)
      case name
      when :allocations then ObjectCosts.new(measurement.profile, "alloc_objects").to_a
      when :allocated_bytes then ObjectCosts.new(measurement.weighed, measurement.bytes_type).to_a
      when :retained then ObjectCosts.new(measurement.profile, "inuse_objects").to_a
      when :repeated_queries then EventCosts.new(measurement.profile).repeated_queries
      else EventCosts.new(measurement.profile).of(name.name)
      end
    end

    def explain(name, limit)
      ranked = @costs.fetch(name).sort_by { |cost| [-cost.amount, cost.text] }
      shown = ranked.first(SHOWN)
      rest = ranked.drop(SHOWN)
      shown << Cost.new(rest.sum(&:amount), "in #{rest.size} more") if rest.any?
      width = spent(name).to_s.size
      ["Over budget: #{name} is #{spent(name)}, and the limit is #{limit}",
       *shown.map { |cost| "  #{cost.amount.to_s.rjust(width)}  #{cost.text}" }]
    end
  end
  private_constant :BlockBudget
end
