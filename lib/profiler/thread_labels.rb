# frozen_string_literal: true

module Profiler
  # Tells a profile's threads apart, by their labels.
  module ThreadLabels
    class << self
      def key(labels) = [labels["pid"], labels["thread_id"] || labels["thread_name"]]

      def title(labels)
        name, id, pid = labels.values_at("thread_name", "thread_id", "pid")
        details = [(id if name), ("pid #{pid}" if pid)].compact
        "#{name || (id ? "thread #{id}" : "all threads")}#{" (#{details.join(", ")})" if details.any?}"
      end
    end
  end
  private_constant :ThreadLabels
end
