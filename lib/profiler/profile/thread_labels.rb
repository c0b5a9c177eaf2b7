# frozen_string_literal: true

module Profiler
  # Tells a profile's threads apart, by their labels.
  module ThreadLabels
    class << self
      def key(labels) = [labels["pid"], labels["thread_id"] || labels["thread_name"]]

      def title(labels)
        name, id, pid = labels.values_at("thread_name", "thread_id", "pid")
        unnamed = id ? "thread #{id}" : "all threads"
        name ||= unnamed
        details = [(id unless name == unnamed), ("pid #{pid}" if pid)].compact
        details.empty? ? name.to_s : "#{name} (#{details.join(", ")})"
      end
    end
  end
  private_constant :ThreadLabels
end
