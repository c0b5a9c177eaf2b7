# frozen_string_literal: true

module Profiler
  # Tells a profile's threads apart, by their labels.
  module ThreadLabels
    class << self
      def key(labels) = [labels["pid"], labels["thread_id"] || labels["thread_name"]]

      # By label set. A thread that was given a name on its way has that one throughout.
      def titles(sets)
        named = sets.sort_by.with_index { |set, index| [given_name(set) ? 1 : 0, index] }.to_h { |set| [key(set), set] }
        known = named.transform_values { |set| title(set) }
        sets.map { |set| known.fetch(key(set)) }
      end

      # Ids differ from run to run, so two runs' threads pair by this.
      def portable_title(labels) = given_name(labels) || (labels["thread_id"] ? "(unnamed)" : "(none)")

      def title(labels)
        name, id, pid = labels.values_at("thread_name", "thread_id", "pid")
        unnamed = id ? "thread #{id}" : "all threads"
        name ||= unnamed
        details = [(id unless name == unnamed), ("pid #{pid}" if pid)].compact
        details.empty? ? name.to_s : "#{name} (#{details.join(", ")})"
      end

      private

      def given_name(labels)
        name = labels["thread_name"]&.to_s
        name unless name == "thread #{labels["thread_id"]}"
      end
    end
  end
  private_constant :ThreadLabels
end
