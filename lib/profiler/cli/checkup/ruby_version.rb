# frozen_string_literal: true

module Profiler
  module CLI
    class Checkup
      # What this version of Ruby cannot do.
      module RubyVersion
        # A feature, the version that brings it, and what happens without it.
        LIMITS = [
          [:gvl_states, "3.2", "a wait for the GVL looks like any other"],
          [:fiber_storage, "3.2", "new threads and fibers do not always inherit labels"],
          [:signal_capture, "3.3", "stacks are read at the next safe point, not at the tick"],
          [:sleeper_classes, "3.3", "a thread that sleeps through a recording has no class names"],
          [:allocations_with_ractors, "4.0", "allocations are sampled only until a Ractor starts"]
        ].freeze

        def self.findings(features)
          topic = "Ruby #{RUBY_VERSION}"
          limits = LIMITS.reject { |feature, _version, _text| features[feature] }
          return [Finding.new(topic, true, "has all that the profiler uses")] if limits.empty?

          limits.group_by { |_feature, version, _text| version }.map do |version, group|
            Finding.new(topic, false, group.map(&:last).join("; "), "use Ruby #{version} or newer")
          end
        end
      end
    end
  end
end
